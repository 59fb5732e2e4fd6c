"""What each label, kind and tag means, for `spacy.explain`.

The kinds are the subclasses in the National Institute of Korean Language's standard for named entities.
"""

from collections.abc import Iterator


def _entries(table: str) -> dict[str, str]:
    return dict(entry.strip().split(" ", 1) for entry in table.strip().replace("\n", ";").split(";"))


ENTITIES = _entries("PS person; LC location; OG organisation; DT date; TI time; QT quantity")
THINGS = _entries("""
    AF artefact, product or work; AM animal or part of the body; CV position, law, food or other cultural term
    EV event; FD field of study; MT material; PT plant; TM technical term; TR theory
""")
KINDS = _entries("""
    PS_NAME person's name or nickname; PS_CHARACTER fictional character; PS_PET pet
    LCP_COUNTRY country; LCP_PROVINCE province or state; LCP_COUNTY county, district or neighbourhood
    LCP_CITY city; LCP_CAPITALCITY capital city; LCG_RIVER river or lake; LCG_OCEAN sea or ocean
    LCG_BAY bay or peninsula; LCG_MOUNTAIN mountain, range or pass; LCG_ISLAND island; LCG_CONTINENT continent
    LC_SPACE heavenly body; LC_OTHERS station, airport, park or other place
    OGG_ECONOMY company or other economic body; OGG_EDUCATION school or educational body
    OGG_MILITARY military body; OGG_MEDIA broadcaster, newspaper or other media body
    OGG_SPORTS sports team or body; OGG_ART museum, theatre or arts body
    OGG_MEDICINE hospital or medical body
    OGG_RELIGION religion or religious body; OGG_SCIENCE scientific body; OGG_LIBRARY library
    OGG_LAW court or legal body; OGG_POLITICS government body or political party
    OGG_FOOD restaurant or food company; OGG_HOTEL hotel or resort; OGG_OTHERS other organisation
    DT_DURATION period of days or longer; DT_DAY day; DT_WEEK week; DT_MONTH month; DT_YEAR year
    DT_SEASON season; DT_GEOAGE geological or prehistoric age; DT_DYNASTY dynasty or its era
    DT_OTHERS date of several parts, or other date
    TI_DURATION length of time, or part of the day; TI_HOUR hour of the clock; TI_MINUTE minute
    TI_SECOND second; TI_OTHERS time of several parts, or other time
    QT_AGE age; QT_SIZE area; QT_LENGTH length, distance or height; QT_COUNT count or frequency
    QT_MAN_COUNT number of people; QT_WEIGHT weight; QT_PERCENTAGE percentage, ratio or concentration
    QT_SPEED speed; QT_TEMPERATURE temperature; QT_VOLUME volume; QT_ORDER rank, grade or place in a series
    QT_PRICE sum of money; QT_PHONE telephone number; QT_SPORTS score or other figure in sport
    QT_CHANNEL channel or radio frequency; QT_ALBUM number of an album; QT_ADDRESS number in an address
    QT_OTHERS other quantity
    AF_BUILDING building, stadium or bridge; AF_CULTURAL_ASSET heritage site or object
    AF_ROAD road or railway; AF_TRANSPORT vehicle; AF_MUSICAL_INSTRUMENT musical instrument; AF_WEAPON weapon
    AFA_DOCUMENT book or document; AFA_PERFORMANCE play, musical or dance; AFA_VIDEO film or programme
    AFA_ART_CRAFT painting or sculpture; AFA_MUSIC song or piece of music
    AFW_SERVICE_PRODUCTS service sold as a product; AFW_OTHER_PRODUCTS manufactured product
    AM_INSECT insect; AM_BIRD bird; AM_FISH fish; AM_MAMMALIA mammal; AM_AMPHIBIA amphibian
    AM_REPTILIA reptile; AM_TYPE class of animals; AM_PART part of the body; AM_OTHERS other animal
    CV_CULTURE civilisation or culture; CV_TRIBE people or nationality; CV_LANGUAGE language
    CV_POLICY policy or institution; CV_LAW law; CV_CURRENCY currency; CV_TAX tax; CV_FUNDS fund or pension
    CV_ART genre of art; CV_SPORTS sport; CV_SPORTS_POSITION position in a sport
    CV_SPORTS_INST sports equipment; CV_PRIZE prize or medal; CV_RELATION family relation
    CV_OCCUPATION occupation; CV_POSITION office or rank; CV_FOOD food; CV_DRINK drink; CV_FOOD_STYLE cuisine
    CV_CLOTHING clothing or fabric; CV_BUILDING_TYPE style of architecture
    EV_ACTIVITY social movement or declaration; EV_WAR_REVOLUTION war, battle or revolution
    EV_SPORTS sports event; EV_FESTIVAL festival, concert or ceremony
    EV_OTHERS incident, conference or other event
    FD_SCIENCE field of science or engineering; FD_SOCIAL_SCIENCE field of social science
    FD_MEDICINE field of medicine; FD_ART field or school of art; FD_HUMANITIES field of the humanities
    FD_OTHERS other field of study
    MT_ELEMENT chemical element; MT_METAL metal; MT_ROCK rock or mineral; MT_CHEMICAL chemical
    PT_FRUIT fruit or grain; PT_FLOWER flower; PT_TREE tree; PT_GRASS grass or herb; PT_TYPE class of plants
    PT_PART part of a plant; PT_OTHERS other plant
    TM_COLOR colour; TM_DIRECTION direction; TM_CLIMATE climate; TM_SHAPE shape or pattern
    TM_CELL_TISSUE_ORGAN cell, tissue or inner organ; TM_SPORTS technique or rule of a sport
    TMM_DISEASE disease or symptom; TMM_DRUG medicine; TMI_HW hardware or device; TMI_SW software
    TMI_SITE web address; TMI_EMAIL e-mail address; TMI_MODEL model number; TMI_SERVICE online service
    TMI_PROJECT project; TMIG_GENRE genre of game
    TR_SCIENCE scientific theory or method; TR_SOCIAL_SCIENCE social or political theory
    TR_MEDICINE treatment or diagnostic method; TR_ART artistic style or technique
    TR_HUMANITIES theory of philosophy, language or history; TR_OTHERS other theory or principle
""")
_IDENTIFIERS = _entries("""
    PHONE telephone number; EMAIL e-mail address; URL web address; RRN resident registration number
    BRN business registration number; CRN corporate registration number; CARD payment card number
    ACCOUNT bank account number; ADDRESS street address; PASSPORT passport number
    LICENSE driving licence number; PLATE vehicle number plate; INSURANCE health insurance number
    CUSTOMS personal customs code; IP IP address; BIRTH date of birth; ID user name or member number
    SECRET password or other secret
""")
_TAGS = _entries("""
    NNG common noun; NNP proper noun; NNB bound noun; NNBC counter; NP pronoun; NR numeral
    VV verb; VA adjective; VX auxiliary; VCP copula; VCN negative copula
    MM determiner; MMD demonstrative determiner; MMN numeral determiner; MMA descriptive determiner
    MAG adverb; MAJ conjunctive adverb; IC interjection
    JKS subject particle; JKC complement particle; JKG genitive particle; JKO object particle
    JKB adverbial particle; JKV vocative particle; JKQ quotative particle; JX auxiliary particle
    JC conjunctive particle; EP pre-final ending; EF final ending; EC connective ending
    ETN nominal ending; ETM adnominal ending; XPN noun prefix; XSN noun suffix; XSV verb-forming suffix
    XSA adjective-forming suffix; XR root; SF full stop, question or exclamation mark
    SP comma, colon or slash
    SS quotation mark, bracket or dash; SE ellipsis; SO hyphen or tilde; SW other symbol; SL foreign word
    SH Hanja; SN number in digits; NA unanalysable
""")


def label_of(kind: str) -> str:
    """The label that a kind falls under: OG for OGG_ECONOMY."""
    return kind[:2]


def descriptions() -> Iterator[tuple[str, str]]:
    for table in (ENTITIES, THINGS, KINDS, _IDENTIFIERS, _TAGS):
        yield from table.items()
