"""Model-written rules for how people type each language in another script.

A rule is `pattern>a,b,c`: each match of the regular expression becomes one of the alternatives,
drawn uniformly, so a repeated alternative is more probable. Rules apply in order, to one word per
line. Indic rules start from ISO 15919. Letters that no rule converts are left to anyascii.
"""

_VOWEL = "[aāiīuūeēoōô]"
_CONSONANT = r"[^aāiīuūeēoōô\n]"

_INDIC_ENDING = """
r̥>ri,ri,ru m̐>n, ṁ(?=[pbm])>m ṁ>n ch>C c>ch C>ch,chh [śṣ]>sh,sh,sh,s ḥ>h, ñ>n ṅ>n
ā$>a ī$>i ū$>u ā>a,a,aa ī>i,i,ee ū>u,u,oo
"""
_HINDI = rf"""
(?<=..)(?<!{_CONSONANT}[yrv])a$> (?<={_VOWEL}{_CONSONANT})a(?={_CONSONANT}h?{_VOWEL})>
(?<={_VOWEL}{_CONSONANT}h)a(?={_CONSONANT}h?{_VOWEL})> jñ>gy ṛ>d,d,r ph>ph,f v>v,v,w
ēṁ$>ein,en,e īṁ$>in,i ōṁ$>on,on,o (?<=[āaiō])ē>e,ye ah(?={_CONSONANT})>ah,eh k͟h>kh q>q,k
"""
_BENGALI = rf"""
(?<={_VOWEL}{_CONSONANT})a$> (?<={_VOWEL}{_CONSONANT}h)a$>,,a
(?<={_VOWEL}{_CONSONANT})a(?={_CONSONANT}h?[āiē])>,,a kṣ>kh,kkh,ksh jñ>gg,gy ^y>j (?<={_VOWEL})y>j
(?<=r)y>j (?<={_CONSONANT})y>y,y, Y>y,y,y,i (?<=[sśdtj])v>w,,b v>b bh>bh,v ph>ph,f ṁ>ng m̐>
ch>ch,ch,s c(?!h)>c,K a>o,o,a ṛ>r ī>i ū>u ā>a s>s,s,sh ch>X c>Q
"""
_TAMIL = rf"""
ṁ>m gh>k ḍh>ṭ dh>t bh>p jh>c ṟṟ>Ṭr,Ṭr,ṬṬr ṉṟ>ndr,nr ṅk>ng ñc>nj ṇṭ>nd nt>nT,nT,nD cc>cc,c,c
(?<!c)(?<={_VOWEL})c(?!c)>s,s,c ^c>s,s,c cc>c,c,Qc ṭṭ>ṬṬ tt>T,T,T,tT (?<={_VOWEL})t>T,T,D t>T
(?<={_VOWEL})ṭ(?={_VOWEL})>d,d,d,t (?<=[aāiīuūeēoōrlḷḻ])k(?={_VOWEL})>g,k (?<=m)p>b,b,p
(?<={_VOWEL})p(?={_VOWEL})>p,b ^p>p,p,p,b Ṭ>t T>th D>dh ḻ>zh,zh,l ē>e,e,e,ae ā(?!$)>aa,ā
"""
_MALAYALAM = rf"""
nṟ>nt ṟṟ>ṬṬ ṅṅ>ng,ng,ngng ññ>nj ñc>nc,nj ^ñ>nj ṇṭ>nd cc>c,c,Qc ṭṭ>ṬṬ tt>T,T,T,tT th>T
t(?!e$)>T,T,T,T,t (?<={_VOWEL})te$>Te (?<={_VOWEL})ṭ(?={_VOWEL})>d,d,t Ṭ>t T>th ḻ>zh ṁ>m mp>mb,mp
(?<=[tṭdkpṟ])$>u, (?<=[āaēo]ṇ)$>u, (?<=nn)$>u, (?<=th)$>u, ph>ph,f
"""
_TELUGU_KANNADA = r"ṁ$>m t(?!h)>t,th d(?!h)>d,d,d,dh cc>c,Qc v>v,v,v,w"

INDIC_RULES = {
    "hi": _HINDI + _INDIC_ENDING,
    "bn": _BENGALI + _INDIC_ENDING + " X>ch,ch,chh K>ch Q>ch,c",
    "ta": _TAMIL + _INDIC_ENDING + " Q>c",
    "ml": _MALAYALAM + _INDIC_ENDING + " Q>c",
    "te": _TELUGU_KANNADA + _INDIC_ENDING + " Q>c",
    "kn": _TELUGU_KANNADA + _INDIC_ENDING + " Q>c",
}

ALPHABET_RULES = {
    "ru": """
        [иы]й$>iy,y,ij,yj,yi,ii ый>yy,yj ^е>e,e,e,ye,je ё>e,e,yo,jo ж>zh,zh,zh,j й>y,y,j,i
        х>h,h,kh,x ц>c,ts ш>sh,sh,sh,sh,w щ>sch,shch,sh ы>y,y,y,i [ьъ]>,,,' э>e ю>yu,yu,ju,u,iu
        я>ya,ya,ya,ja,ia
    """,
    "el": """
        ά>α έ>ε ή>η [ίϊΐ]>ι ό>ο [ύϋΰ]>υ ώ>ω ου>ou,ou,ou,ou,oy,u (?<=[αε])υ>u,u,f,v,y ει>ei,ei,ei,i
        οι>oi,oi,oi,i αι>ai,ai,ai,e μπ>mp,mp,b ντ>nt,nt,nt,d η>i,i,h ω>o,o,w υ>i,y,u θ>th,th,th,th,8
        χ>x,x,x,h,ch ξ>ks,ks,x β>v,v,b φ>f ψ>ps γ>g δ>d
    """,
}

# Short vowels are not written, so they are drawn at random. "ʿ" is a digit used as a letter.
_ABJAD_CONSONANT = "[بتثجحخدذرزسشصضطظعغفقكلمنهپچٹڈڑژکگہ]"
ABJAD_RULES = {
    "ar": rf"""
        [\u064b-\u0652]> ^ال>el,el,al,l,il ^وال>wel,wal ^بال>bel,bil ^و>w,wa,we ^ي>y,ya,ye,yi
        وا$>ou,o,u و(?=[اي])>w (?<=ا)و>w ي(?=[اوة])>y,iy (?<=ا)ي>y [ةه]$>a,a,a,ah,eh,et
        (?<={_ABJAD_CONSONANT})(?={_ABJAD_CONSONANT})>a,a,a,e,i,o,,, و>ou,o,o,u,oo,w ي>i,i,i,e,ee,y
        ^[أا]>a,a,e ^إ>e,i [اآى]>a,a,a,a,e [ءئؤأإ]>ʿ,,a ع>ʿ,ʿ,ʿ,a ح>ʿ,ʿ,h خ>kh,kh,ʿ ق>ʿ,k,q ش>sh,ch
        ج>j,j,g ث>th,s,t ذ>z,d,th ظ>z,d,dh ص>s ض>d ط>t غ>gh
    """,
    "fa": rf"""
        [\u064b-\u0652]> ي>ی ك>ک ^و>v,va ^ی>y,ye ^ای>i,ee ^او>o,oo خوا>kha و(?=[ای])>v (?<=ا)و>v
        ی(?=[او])>y,i (?<=ا)ی>y,ye ه$>e,e,eh (?<={_ABJAD_CONSONANT})(?={_ABJAD_CONSONANT})>a,a,e,o,,
        و>oo,oo,o,u ی>i ^ا>a,e ان$>an,an,oon [اآ]>a,a,a,aa [عءئ]>,a [حه]>h خ>kh ش>sh چ>ch ژ>zh
        [ثص]>s [ذضظ]>z ط>t [غق]>gh ک>k
    """,
    "ur": rf"""
        [\u064b-\u0652]> ^و>w,wa ^ی>y ^ای>e,ai ^او>o,au و(?=[ای])>w (?<=ا)و>w,o ی(?=[او])>y,iy
        ہ$>a,ah (?<={_ABJAD_CONSONANT})(?={_ABJAD_CONSONANT})>a,a,a,a,i,u,, و>o,o,oo,u
        یں$>ein,en,ain ی$>i ی>i,ee,e,ai ے>e,e,ay,ey ^ا>a,a,i,u آ>aa,a ا>a,a,aa ع>a,a, [ءئ]>,i ؤ>o
        [ہھح]>h ں>n خ>kh ش>sh چ>ch [ثص]>s [ذضظژ]>z [طٹ]>t ڈ>d ڑ>r غ>gh ق>q ک>k
    """,
}

# From the Latin alphabet of 1995.
UZBEK_CYRILLIC_RULES = r"""
[ʻ‘’`ʼ]>' yo'>йў o'>ў g'>ғ sh>ш ch>ч yo>ё yu>ю ya>я ye>е \be>э ts(?=i[yo])>ц (?<=\w)'(?=\w)>ъ
a>а b>б d>д e>е f>ф g>г h>ҳ i>и j>ж k>к l>л m>м n>н o>о p>п q>қ r>р s>с t>т u>у v>в x>х y>й z>з
"""

# Frequent words of speech, which romanized text imitates and the written sources lack.
COLLOQUIAL_WORDS = {
    "hi": """
        hai hain h ho hu hoon tha thi yeh ye woh wo vo nahi nhi nahin mat kya kyu kyun kaise kaisa
        kitna kitne kab kaha kahan mein me mai main hum tum tu aap maine tumne aapne usne mujhe
        tujhe mera meri tera teri apna apne aapka bhai yaar ji bhi hi toh to aur par pe se ko ka ki
        ke kuch sab bahut bohot bhut accha achha acha sahi abhi ab phir fir pehle wala wale wali
        raha rahe rahi rha gaya gya diya liya kiya kar karo karna hoga hota chahiye sakta dekh pata
        baat log lekin matlab sirf jab agar desh
    """,
    "fa": """
        salam man to ma shoma oon in be az ba ke ro ra dar baraye vali ham ye yek chi chera koja key
        chetor chetori khoob khoobam khubi kheili kheyli merci mamnoon azizam joon are na hast nist
        bood bashe dare daram dari mikham mikhay mikonam mikoni mikone mishe nemishe midoonam
        nemidoonam kardam kardi shod shode bayad alan hala emrooz farda dige faghat hame inja chikar
    """,
    "ta": """
        da di pa ma nga enna ena yenna epdi eppadi ipdi apdi ippo ipo appo apo eppo enga inga anga
        iruku irukku iruka irukka iruken irukken irukum irukkum irukanga irundha iruntha illa ila
        illai illana romba rombha nalla nallaa semma sema vera padam paatu paatha pathu paathu
        paaru parunga panna pannu panni pannunga panra panren pannitu panringa pola mathiri maari
        madhiri ellam ellarum yaru yaaru yarum than thaan dhan dha tha nu la ku kku oda ah um enaku
        enakku unaku unakku unga ungaluku namma nama naanga neenga avanga ivanga avan ava idhu ithu
        adhu athu indha andha edhuku ethuku aana ana aama seri sari konjam kooda kuda mattum venum
        vendam venam theriyum theriyala mudiyala mudiyum sollu solla sollunga sonna vandhu vanthu
        varum varen vaanga poi poda poren pogum pochu aachu saptiya innum inniku naalaiku thala
        thalaiva thalaivar anna akka machan nanba vazhthukkal kandippa aprom apram summa periya
    """,
    "ml": """
        aanu anu aano ano alle alla illa ille und undu undo ond ith ithu ath athu ee aa entha enthu
        enth enthina engane ingane angane evide ivide avide ippo ipo appo eppo njan njn enik enikk
        eniku ente ninte nee nammal nammude ningal ellam ellarum ellavarum aarum aarelum aarenkilum
        okke oke koode kude pole pinne pakshe thanne mathram nalla kollam kidu kidilam poli pwoli
        adipoli padam kandu kanan kaanan kandittu kanunna vannu varum vann poyi pokum povum venam
        venda ariyilla ariyam parayu paranja parayan cheyyum cheythu cheyyan aayi ayi aayirunnu
        ayirunnu aakum ulla ullavar enn ennu onnu onnum ini innu nale chetta chettan chechi ikka
        ettan mone machane sukhamano ishtam vere kure valare sheri athe thonnunnu kitti kittum adi
    """,
    "te": """
        ra anna enti emi em ela ala ila enduku ekkada ikkada akkada ippudu eppudu undi undhi unnav
        unnaru ledu ledhu kadu kadhu kada chala chaala bagundi bagundhi baga nuvvu meeru naku neeku
        mana vadu vallu idi idhi adi adhi kuda inka ante aithe kani lo ki ga tho kosam chesi cheyyi
        chestunnav cheppu cheppandi chudu vachindi kavali telusu teliyadu avunu sare andi garu
    """,
    "kn": """
        guru maga enu yenu yake yaake hege yelli elli illi alli ide idhe illa alla houdu tumba
        thumba chennagide sakkath nanu neenu nivu nange ninge namma nimma idu adu ondu yaru ella
        yella madi maadi madu nodi nodu heli beku beda gottu gottilla aytu agide agutte bandu banni
        hogi swalpa
    """,
    "ar": """
        ana enta enti inta inti ento eʿna howa heya homa mesh msh mish mush mosh eh eih leh ezay
        ezayak ezayek fen emta keda kda kaman bas bs awy awi ʿashan ʿshan ʿayez ʿayza ʿamel ʿaref
        ʿaga delwaʿty naharda bokra tamam yalla yala wala walla wallah wallahi ya el elly eli da di
        de fe fel ʿal maʿa maʿak ʿandi ʿand kol kul habibi ʿabibi inshallah nchalah hamdulillah shu
        shou chou kifak kifik keef kif leish lesh wen wein hek heik ktir kteer mniʿ halla baddi bade
        hayda haida yaʿni laʿ aywa tayeb khalas shukran barcha chnowa chneya kifech behi mteʿ rabi
        rabbi yaʿtik saʿa mʿak bech bch taw tawa mouch famma bezaf wesh rani rak khoya shlonak wayed
    """,
}
