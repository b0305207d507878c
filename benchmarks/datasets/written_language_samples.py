"""Model-written and model-labelled texts, for the kinds that no available corpus has."""

# Sentences are separated by "|".
ROMANIZED = {
    "hi-Latn": """
        bhai yeh phone kitne ka liya tumne | mujhe lagta hai ki sarkar ko is par vichar karna
        chahiye | aaj khana bahut swadisht bana hai | unka janm uttar pradesh ke ek chhote gaon mein
        hua tha | tum kal school kyon nahi aaye the | is samasya ka samadhan jaldi karo | hamare
        desh mein kai bhashayein boli jati hain | paise wapas kab milenge mujhe
    """,
    "ur-Latn": """aap ka bohat shukriya janab | hukumat ne awam ke liye koi
        kaam nahi kiya | yar mujhy
        to kuch samjh ni a rhi | un ki wafat lahore mein hui thi | allah aap ko sehat ata farmaye |
        tum ny khana kha lia hy kya | is maslay ka hal talash karna zaroori hai | mausam kafi kharab
        hai ajkal""",
    "ar-Latn": """ana 3ayez aroo7 el beit delwa2ty | kifak ya zalame shu 3am
        ta3mel | wallah ma fhemt
        walou men had chi | rabi y5alik w ya7fdhek khouya | enta leh mesh betrod 3alaya | el akl kan
        7elw awi embare7 | ma ba3ref eza ra7 eji bukra | chkoun li ghadi yji m3ana""",
    "bn-Latn": """ami kal tomar bari jabo | tumi ki korcho ekhon | amar khub bhalo legeche golpota |
        bhai eta kivabe download korbo | se kolkatay jonmogrohon koren | ajke onek brishti hocche |
        apnar nam ta bolben please | ei somossar somadhan ki""",
    "ta-Latn": """
        enakku onnum puriyala neenga sollunga | indha padam vera level ah irukku | nee eppo oorukku
        pora | avar chennaiyil pirandhu valarndhaar | saapadu romba nalla irundhuchu | naalaiku
        kaalaila seekiram ezhundhirikanum | idhu oru mukkiyamaana kaaranam aagum | amma kitta
        sollitiya
    """,
    "ml-Latn": """
        njan innale veettil poyirunnu | ninakku ithu evide ninnu kitti | ee padam kandappol
        sherikkum karanju poyi | addeham keralathile oru pramukha ezhuthukaranaanu | bhakshanam
        kazhicho nee | enikku onnum manasilayilla | nale ravile vilikkam ketto | mazha peyyunnund
    """,
    "el-Latn": """
        ti kaneis file pos pane ta pragmata | den katalavaino giati to ekanes auto | tha erthw avrio
        to prwi sto spiti | euxaristw poly gia th voitheia | poso kostizei to eisitirio | exei
        kaneis idea pws ginetai | kalimera se olous paidia | prepei na figo tora
    """,
    "ru-Latn": """privet kak u tebya dela segodnya | ya uzhe kupil bilety na poezd | podskazhite
        pozhalujsta gde nahoditsya vokzal | spasibo bolshoe za pomosch | my zavtra poedem na dachu |
        pochemu ty ne otvechaesh na zvonki | eto ochen horoshaya ideya | nichego ne ponimayu""",
}
CZECH_PRODUCTS = """Pánské tričko|Dámská bunda|Bezdrátová sluchátka|Ochranné sklo|Pouzdro na mobil|
Aku vrtačka|Toaletní voda|Granule pro psy|Kávovar|Batoh|Dětská autosedačka|Herní myš|Stavebnice|
Běžecké boty|Šampon na vlasy|Pánev|Nabíječka|Kryt|Sada nožů|Tablety do myčky"""
CZECH_ATTRIBUTES = "černá|bílé|modrý|2 ks|500 ml|vel. XL|s kapucí|stříbrná|||"
BRANDS = """Samsung Galaxy A54|Nike Sportswear Club|Bosch Professional GSR 12V|Calvin Klein One|
Royal Canin Mini Adult|Logitech G Pro Wireless|LEGO Star Wars|Tefal Simply Clean|Adidas|Philips|
Apple iPhone 13 Pro Max|Under Armour Charged Assert"""
FOREIGN_NAMES = """Santa Cruz de la Sierra|Banco do Brasil|Musée des Beaux
Arts|Piazza della Signoria|
Ludwig van Beethoven|Universidad de Los Andes|Bayerische Motoren Werke|Nguyen Van Thanh|
Côte d'Ivoire|Château de Fontainebleau|北京大学|Дмитрий Иванов"""
NAME_TEMPLATES = """Directions to {}|Photos from {}|Who founded {}|We visited {} yesterday|
Read more about {}|{} reviews and prices"""
LOG_PREFIXES = (
    "2024-03-{0:02} 10:{0:02}:07,113 INFO [main] server.RequestHandler: ",
    "Jun {0} 15:16:{0:02} web01 sshd[199{0}]: ",
    "[Sun Dec {0:02} 04:47:44 2023] [error] ",
    "E03{0:02} 12:01:55.204 pod_workers.go:19{0}] ",
    "17/06/{0:02} 20:10:40 WARN storage.BlockManager: ",
)
LOG_MESSAGES = """Connection closed by 10.0.3.7 port 5122|Failed password for invalid user admin|
Starting task 3 in stage 12|could not open file /var/lib/app/data.db|session opened for user root|
retrying in 30 seconds, attempt=4|Directory index forbidden by rule|Received shutdown signal"""


def split_samples(samples):
    return [" ".join(sample.split()) for sample in samples.split("|")]
