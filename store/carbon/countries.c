#include "store/carbon/countries.h"

#include "common/text.h"

#include <string.h>
#include <strings.h>

static const country_intensity countries[] = {
    {"AUS", "Australia", 549},      {"BRA", "Brazil", 98},  {"CAN", "Canada", 170},
    {"CHE", "Switzerland", 35},     {"CHN", "China", 582},  {"DEU", "Germany", 381},
    {"ESP", "Spain", 174},          {"FIN", "Finland", 79}, {"FRA", "France", 56},
    {"GBR", "United Kingdom", 238}, {"IND", "India", 713},  {"IRL", "Ireland", 291},
    {"ITA", "Italy", 331},          {"JPN", "Japan", 485},  {"KOR", "South Korea", 431},
    {"NLD", "Netherlands", 268},    {"NOR", "Norway", 30},  {"POL", "Poland", 662},
    {"SGP", "Singapore", 471},      {"SWE", "Sweden", 41},  {"USA", "United States", 369},
    {"ZAF", "South Africa", 708},
};

/* The two and the three letters of each country in ISO 3166-1, and two more that are in use. */
static const char codes[] =
    "ADAND AEARE AFAFG AGATG AIAIA ALALB AMARM AOAGO AQATA ARARG ASASM ATAUT AUAUS AWABW AXALA "
    "AZAZE BABIH BBBRB BDBGD BEBEL BFBFA BGBGR BHBHR BIBDI BJBEN BLBLM BMBMU BNBRN BOBOL BQBES "
    "BRBRA BSBHS BTBTN BVBVT BWBWA BYBLR BZBLZ CACAN CCCCK CDCOD CFCAF CGCOG CHCHE CICIV CKCOK "
    "CLCHL CMCMR CNCHN COCOL CRCRI CUCUB CVCPV CWCUW CXCXR CYCYP CZCZE DEDEU DJDJI DKDNK DMDMA "
    "DODOM DZDZA ECECU EEEST EGEGY EHESH ERERI ESESP ETETH FIFIN FJFJI FKFLK FMFSM FOFRO FRFRA "
    "GAGAB GBGBR GDGRD GEGEO GFGUF GGGGY GHGHA GIGIB GLGRL GMGMB GNGIN GPGLP GQGNQ GRGRC GSSGS "
    "GTGTM GUGUM GWGNB GYGUY HKHKG HMHMD HNHND HRHRV HTHTI HUHUN IDIDN IEIRL ILISR IMIMN ININD "
    "IOIOT IQIRQ IRIRN ISISL ITITA JEJEY JMJAM JOJOR JPJPN KEKEN KGKGZ KHKHM KIKIR KMCOM KNKNA "
    "KPPRK KRKOR KWKWT KYCYM KZKAZ LALAO LBLBN LCLCA LILIE LKLKA LRLBR LSLSO LTLTU LULUX LVLVA "
    "LYLBY MAMAR MCMCO MDMDA MEMNE MFMAF MGMDG MHMHL MKMKD MLMLI MMMMR MNMNG MOMAC MPMNP MQMTQ "
    "MRMRT MSMSR MTMLT MUMUS MVMDV MWMWI MXMEX MYMYS MZMOZ NANAM NCNCL NENER NFNFK NGNGA NINIC "
    "NLNLD NONOR NPNPL NRNRU NUNIU NZNZL OMOMN PAPAN PEPER PFPYF PGPNG PHPHL PKPAK PLPOL PMSPM "
    "PNPCN PRPRI PSPSE PTPRT PWPLW PYPRY QAQAT REREU ROROU RSSRB RURUS RWRWA SASAU SBSLB SCSYC "
    "SDSDN SESWE SGSGP SHSHN SISVN SJSJM SKSVK SLSLE SMSMR SNSEN SOSOM SRSUR SSSSD STSTP SVSLV "
    "SXSXM SYSYR SZSWZ TCTCA TDTCD TFATF TGTGO THTHA TJTJK TKTKL TLTLS TMTKM TNTUN TOTON TRTUR "
    "TTTTO TVTUV TWTWN TZTZA UAUKR UGUGA UMUMI USUSA UYURY UZUZB VAVAT VCVCT VEVEN VGVGB VIVIR "
    "VNVNM VUVUT WFWLF WSWSM YEYEM YTMYT ZAZAF ZMZMB ZWZWE UKGBR XKXKX ";

/* Its three letters, which may go on; or NULL. */
static const char *code_of(const char *text) {
    size_t length = strlen(text);
    for (const char *pair = codes; *pair && (length == 2 || length == 3); pair += strlen("ATAUT "))
        if (strncasecmp(pair + (length == 3 ? 2 : 0), text, length) == 0)
            return pair + 2;
    for (size_t i = 0; i < COUNT_OF(countries); i++)
        if (strcasecmp(text, countries[i].name) == 0)
            return countries[i].code;
    return NULL;
}

bool country_is_same(const char *a, const char *b) {
    if (strcasecmp(a, b) == 0)
        return true;
    const char *one = code_of(a), *other = one ? code_of(b) : NULL;
    return other && strncmp(one, other, 3) == 0;
}

const country_intensity *country_find(const char *text) {
    for (size_t i = 0; i < COUNT_OF(countries); i++)
        if (country_is_same(text, countries[i].code))
            return &countries[i];
    return NULL;
}

char *country_codes(void) {
    char *list = xalloc(COUNT_OF(countries) * sizeof " AUS"), *end = list;
    for (size_t i = 0; i < COUNT_OF(countries); i++)
        end = stpcpy(stpcpy(end, i ? " " : ""), countries[i].code);
    return list;
}
