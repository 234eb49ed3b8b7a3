"""The languages that can be stemmed, and their stop words.

The lists hold function words only. Whatever else is everywhere in a catalogue is damped by document frequency,
which also serves the languages that have no list.
"""

import Stemmer

from coawilda.errors import InputError

NO_LANGUAGE = "none"

STOP_WORDS = {
    "english": """
        about after all also am an and any are aren as at be because been before being between both but by can could
        couldn did didn do does doesn don during each for from had has hasn have having he her here him his how if in
        into is isn it its just ll me more most my no nor not of off on only or other our out over re she should so
        some such than that the their them then there these they this those through to too under until up ve very was
        wasn we were what when where which while who whom whose why will with would wouldn you your""",
    "german": """
        aber alle als also am an auch auf aus bei bin bis da damit dann das dass dem den denn der des die dies diese
        diesem diesen dieser dieses doch du durch ein eine einem einen einer eines er es für gegen habe haben hat hatte
        ich ihm ihn ihr ihre ihren im in ins ist kann kein keine man mehr mich mir mit nach nicht noch nun nur ob oder
        ohne schon sehr sein seine seinen seiner sich sie sind so über um und uns unter vom von vor war waren was weil
        wenn wer werden wie wir wird wo wurde wurden zu zum zur""",
    "french": """
        au aussi aux avait avec ce ces cet cette comme dans de des dont du elle elles en entre est et étaient était
        être eu il ils je la le les leur leurs lui ma mais me mes mon ne nos notre nous on ont ou où par pas plus pour
        qu que qui sa sans se ses si son sont sous sur te tous tout très tu un une vos votre vous""",
    "spanish": """
        al como con cuando de del desde donde el él ella ellos en entre era es esa ese eso esta está están este esto
        fue ha han hasta hay la las le les lo los más me mi muy ni no nos para pero por porque que qué se ser si sin
        sobre son su sus también te tu un una unas unos ya yo""",
    "portuguese": """
        ao aos as às até com como da das de do dos ela elas ele eles em entre era essa esse esta está este eu foi há
        isso já mais mas me muito na não nas no nos os ou para pela pelo por quando que quem são se sem ser seu seus
        sobre sua suas também tem um uma você""",
    "italian": """
        ad agli ai al all alla alle anche che chi ci come con cui da dal dall dalla degli dei del dell della delle di
        ed era gli ha hanno il in io la le lei lo loro lui ma mi ne nei nel nell nella non per più quando quella quello
        questa questo se si sono su sua sul sulla suo tra un una uno""",
    "dutch": """
        aan al als bij dan dat de deze die dit door een en er haar had heb hebben heeft het hij hoe hun ik in is je kan
        maar me met mijn na naar niet nog of om ook op over te tot uit van voor was wat we wel werd wij worden wordt
        ze zich zij zijn zo""",
    "swedish": """
        att av de dem den denna det detta du där efter eller en ett från för hade han hans har hon hur inte jag kan man
        med men mot nu när och om på sig sin ska som så till under upp ut vad var vi vid är över""",
    "danish": """
        af at blev de dem den denne der det dette du efter eller en er et for fra han hans har havde hun hvad hvis hvor
        ikke jeg kan man med men når og også om op over på sig sin skal som så til ud var ved vi vil""",
    "norwegian": """
        at av ble de dem den denne der det dette du eller en er et etter for fra hadde han hans har hun hva hvis hvor
        ikke jeg kan man med men når og også om opp over på seg sin skal som så til ut var ved vi vil""",
    "russian": """
        без бы был была были было во вот все вы да для до его ее её если есть еще ещё же за из или им их как когда кто
        ли мы на над не нет ни но об он она они оно от по под при со так также там то только ты уже чем что чтобы это
        этот""",
}


def known_language(name: str) -> str:
    """`name` as Snowball spells it. Raises InputError if there is no such language."""
    languages = [*Stemmer.algorithms(), NO_LANGUAGE]
    language = name.strip().lower()
    if language not in languages:
        raise InputError(f"unknown language {name!r}; choose one of: {', '.join(languages)}")
    return language
