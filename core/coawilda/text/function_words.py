"""The function words of each language: articles, pronouns, prepositions and the like.

Whatever else is everywhere in a catalogue is damped by document frequency, which also serves unlisted languages.
"""

FUNCTION_WORDS = {
    "english": """
        about after all also am an and any are aren as at be because been before being between both but by can could
        couldn did didn do does doesn don during each for from had has hasn have having he her here him his how if
        in into is isn it its just ll me more most my no nor not of off on only or other our out over re she should
        so some such than that the their them then there these they this those through to too under until up ve very
        via vs was wasn we were what when where which while who whom whose why will with would wouldn you your""",
    "portuguese": """
        agora ainda antes ao aos após aqui as assim até cada com como contra da das de depois desde dessa desse
        desta deste do dos durante ela elas ele eles em entre era essa essas esse esses esta estas este estes está
        estão eu fazer foi foram há isso isto já lhe mais mas me mesmo meu meus minha muito na nas nem nesta neste
        no nos nossa nossas nosso nossos num numa não nós onde os ou outra outras outro outros para pela pelas pelo
        pelos pode podem pois por porque pra quais qual qualquer quando que quem se sem sendo ser será seu seus sido
        sobre sua suas são só também te tem ter toda todas todo todos têm um uma umas uns vai você vocês vão às""",
    "spanish": """
        al ante antes aquí así aunque cada como con cual cuando cuál cuáles cómo de del desde donde durante dónde el
        ella ellas ellos en entre era es esa esas ese eso esos esta estas este esto estos está están fue ha hacia
        han hasta hay la las le les lo los me mi mis muy más ni no nos nuestra nuestro otra otras otro otros para
        pero por porque puede que quien quién qué se ser será si sido sin sobre solo son su sus sólo también te
        tiene tienen toda todas todo todos tras tu tus un una unas uno unos ya yo él""",
    "french": """
        après au aussi aux avait avant avec ce ces cet cette chez comme comment dans de des donc dont du elle elles
        en encore entre est et eu fait il ils je la le les leur leurs lui ma mais me mes mon même ne nos notre nous
        on ont ou où par pas peut plus pour pourquoi qu quand que quel quelle qui sa sans se ses si son sont sous
        sur te tous tout toute toutes très tu un une vers vos votre vous étaient était être""",
    "german": """
        aber alle als also am an auch auf aus bei beim bin bis da damit dann das dass dein deine deiner dem den denn
        der des die dies diese diesem diesen dieser dieses dir doch du durch ein eine einem einen einer eines einige
        er es euch für gegen habe haben hat hatte hier ich ihm ihn ihr ihre ihrem ihren ihrer im in ins ist kann
        kein keine können man mehr mich mir mit muss nach nicht noch nun nur ob oder ohne schon sehr sein seine
        seinem seinen seiner sich sie sind so soll um und uns unser unsere unter vom von vor war waren warum was
        weil welche wenn wer werden wie wieder wir wird wo wurde wurden zu zum zur zwischen über""",
    "italian": """
        ad agli ai al alcuni all alla alle anche ancora che chi ci come con cosa così cui da dai dal dall dalla
        dalle degli dei del dell della delle dello di dopo ed era essere fra gli ha hanno il in io la le lei lo loro
        lui ma mi ne negli nei nel nell nella nelle nello non ogni per perché più può quando quella quello questa
        queste questi questo se senza si sono su sua sui sul sulla sulle suo suoi tra tutte tutti tutto un una uno""",
    "dutch": """
        aan al als bij dan dat de deze die dit door een en er haar had heb hebben heeft het hij hoe hun ik in is je
        kan maar me met mijn na naar niet nog of om ook op over te tot uit van voor was wat we wel werd wij worden
        wordt ze zich zij zijn zo""",
    "swedish": """
        att av de dem den denna det detta du där efter eller en ett från för hade han hans har hon hur inte jag kan
        man med men mot nu när och om på sig sin ska som så till under upp ut vad var vi vid är över""",
    "danish": """
        af at blev de dem den denne der det dette du efter eller en er et for fra han hans har havde hun hvad hvis
        hvor ikke jeg kan man med men når og også om op over på sig sin skal som så til ud var ved vi vil""",
    "norwegian": """
        at av ble de dem den denne der det dette du eller en er et etter for fra hadde han hans har hun hva hvis
        hvor ikke jeg kan man med men når og også om opp over på seg sin skal som så til ut var ved vi vil""",
    "russian": """
        без бы был была были было во вот все вы да для до его ее её если есть еще ещё же за из или им их как когда
        кто ли мы на над не нет ни но об он она они оно от по под при со так также там то только ты уже чем что
        чтобы это этот""",
    "polish": """
        aby ale będzie bez by był była było być co czy dla do go ich jak jako jego jej jest już która które który ma
        mi może na nad nie od oraz po pod przed przez przy się są ta tak także tego tej ten to tylko tym we za ze że""",
    "czech": """
        aby ale až bude by byl byla bylo být co což do jak jako je jeho její jejich jen jsem jsme jsou již kde když
        která které který mezi na nad nebo není od po pod podle pro proč před při se si tak také tento to už ve za
        ze že""",
    "finnish": """
        ei eivät että he hän hänen ja jo joka jos jotka kanssa kuin kun me mikä minä miksi miten mitä mutta myös ne
        niin nyt ole olen oli olla on ovat se sekä sen siitä sitä tai te tämä tämän vaan vain voi""",
    "hungarian": """
        aki amely ami az azt be csak de egy el és ez ezt fel ha hogy is így ki kell között lesz már még meg mert
        miatt mint nem pedig sem szerint után vagy van volt""",
    "romanian": """
        acest această ai al ale ar au ca că care ce cea cel cu cum dacă dar de despre din după ea ei el este fi fost
        în între la lor lui mai nu pe pentru prin sa să sau se și şi sunt un unei unui va""",
    "turkish": """
        ama ancak bir biz bu bunu çok da daha de değil diye en gibi hem her için ile ise kadar ki mı mi mu nasıl ne
        neden olan olarak sonra şu ve veya ya""",
    "indonesian": """
        ada adalah akan anda atau bagi bahwa bisa dalam dan dapat dari dengan di dia ia ini itu jika juga kami
        karena ke kepada kita lebih mereka oleh pada para saat saya sebagai sudah tak telah tetapi tidak untuk yang""",
    "greek": """
        αλλά αν από αυτά αυτή αυτό για δεν είναι ένα ένας έχει θα και κατά με μετά μια να οι όπως ότι που πως σε στα
        στη στην στις στο στον στους τα τη την της τι τις το τον του τους των""",
    "arabic": """
        أن أو إلى إن التي الذي بعد بين ثم حتى ذلك على عن عند في قبل قد كان كانت كل كما لا لم لن ما مع من هذا هذه هو
        هي""",
    "hindi": """
        इस उस एक और कर का कि की के को जो तक तो था थी थे नहीं ने पर भी में यह या लिए वह से ही है हैं हो""",
}

# Function words of some language that product names and headlines in English use as nouns, names or acronyms.
HOMOGRAPHS = """
    ad ada ai al ale als ami bin biz ca care chi co come con contra dan den die dies din dir door dos ea ed era eu fi go
    ha han hans hat hay hem hon ia io jag jen jo ma man mas med meg men met mi mint mir mon nas ne non num op os pod pro
    sa sem sen sig sin solo son ta ten till tot un va vain van var vi vid volt war yang yo"""
