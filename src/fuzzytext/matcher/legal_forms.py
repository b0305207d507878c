"""Company legal forms, as the "name" analyzer normalizes them: "S.p.A." is "spa"."""

_BY_REGION = {
    "English": "co company corp corporation inc incorporated limited llc llp lp ltd plc",
    "Commonwealth": "pte pty pvt",
    "German": "ag aktiengesellschaft gmbh kg kgaa mbh ohg se",
    "Romance": "cia lda ltda sa sab sarl sas sl spa srl",
    "Dutch": "bv bvba nv",
    "Nordic": "ab aps as asa oy oyj publ",
    "Central European": "doo kft nyrt sro zrt",
    "Cyrillic": "ао зао оао ооо пао пат тов",
    "South and East Asian": "berhad bhd kk pcl sdn tbk 주식회사 주 株",
    "Unspaced": "公司 有限公司 股份有限公司 有限责任公司 株式会社 有限会社 合同会社 บริษัท จำกัด",
}
LEGAL_FORMS = tuple(" ".join(_BY_REGION.values()).split())
