"""The raw material of generated news. Every name and event in it is invented."""

from typing import NamedTuple


class Subject(NamedTuple):
    """A sentence is one of the `actors`, one of the `actions`, and one of the `circumstances`, each parted by |."""

    actors: str
    actions: str
    circumstances: str


SUBJECTS = {
    "football": Subject(
        "Harbour United|Northgate Rovers|the league champions|the club's young striker|the veteran goalkeeper"
        "|the Rovers captain|the United midfielder",
        "scored a late goal|won the cup match|missed a penalty|beat the league leaders|lost the derby match"
        "|trained with the squad|reached the cup final",
        "in a packed stadium|as the fans cheered the team|after the referee added extra time|to open the league season"
        "|despite the coach's injury worries|before the transfer window",
    ),
    "business": Subject(
        "Meridian Bank|a shipping company|the largest retailer|an investment fund|the Calder Steel company"
        "|a private lender|the insurance firm",
        "reported record profits|cut its earnings forecast|agreed a merger|raised its dividend|sold new shares"
        "|warned investors of losses|bought a rival firm",
        "as stock markets rallied|after quarterly sales fell|while interest rates rose|to please shareholders"
        "|as inflation hit prices|before the market closed",
    ),
    "technology": Subject(
        "Lumen Software|a robotics startup|the chip maker|a team of developers|the Orbit phone maker"
        "|a cloud provider|an open-source project",
        "released a faster processor|patched a software bug|unveiled a folding phone|updated its mobile app"
        "|built a smarter robot|redesigned its laptop|encrypted user data",
        "with longer battery life|at a developer conference|to speed up cloud servers|after users reported crashes"
        "|using machine learning|for millions of devices",
    ),
    "food": Subject(
        "a celebrated chef|the corner bakery|a family restaurant|the Saffron Kitchen|a pastry chef"
        "|the village bistro|a cookbook author",
        "shared a soup recipe|baked sourdough bread|served a tasting menu|roasted autumn vegetables"
        "|cooked handmade pasta|perfected a chocolate cake|grilled fresh fish",
        "with garlic and herbs|for a quick dinner|using local cheese and butter|in a wood-fired oven"
        "|to delight hungry diners|with a spicy sauce",
    ),
    "culture": Subject(
        "an acclaimed director|the Riverside Theatre|a debut novelist|the youth orchestra|a jazz singer"
        "|the modern art gallery|a film actress",
        "premiered a new drama|earned a festival award|staged a comedy|recorded a live album"
        "|adapted a classic novel|performed a concert|filmed a documentary",
        "to glowing reviews|for a sold-out audience|at the summer arts festival|with an original music score"
        "|as critics applauded|ahead of a world tour",
    ),
    "health": Subject(
        "hospital doctors|medical researchers|a nursing charity|heart surgeons|the children's clinic"
        "|sleep scientists|family doctors",
        "tested a new vaccine|studied a cancer therapy|recommended daily exercise|treated a rare disease"
        "|linked diet to blood pressure|improved diabetes screening|trialled a cheaper drug",
        "in a clinical trial|to help older patients|as infections declined|in a medical journal"
        "|to ease chronic symptoms|across hospital wards",
    ),
    "election": Subject(
        "the opposition leader|the prime minister|the Reform candidate|the governing party|an independent candidate"
        "|the coalition parties|the campaign chief",
        "launched an election campaign|promised tax reform|led the opinion polls|clashed in a televised debate"
        "|published a manifesto|courted undecided voters|demanded a ballot recount",
        "ahead of the election|as voters went to the polls|at a campaign rally|to gain seats in parliament"
        "|as election turnout soared|before the vote",
    ),
    "weather": Subject(
        "Storm Hilda|torrential rain|a tidal surge|the swollen river|a violent gale|rising floodwater|a second storm",
        "flooded coastal towns|forced an evacuation|toppled power lines|damaged hundreds of homes"
        "|breached flood barriers|washed away roads|stranded residents",
        "as rescue crews worked overnight|despite flood warnings|as storm winds strengthened"
        "|with more rain forecast|while emergency shelters filled|in the worst storm for decades",
    ),
    "space": Subject(
        "the Aurora spacecraft|a crew of astronauts|the lunar rover|the space agency|an orbiting telescope"
        "|the Mars probe|mission control",
        "landed on the Moon|photographed a distant planet|docked at the space station|found ice in a crater"
        "|fired its rocket engines|collected lunar samples|tracked a comet",
        "on a historic space mission|after months in orbit|as astronomers watched|far from Earth"
        "|during a spacewalk|on the way to Mars",
    ),
}

# These are always in the news. The others break as stories, in turn.
REGULAR = ("football", "business", "technology", "food", "culture", "health")
BREAKING = ("election", "weather", "space")
