// Made by testdata/make_gguf_grids.py. See grids.h for what the letters mean.
#pragma once

#include <string_view>

namespace tenvert::gguf {

inline constexpr std::string_view kIq1Gaps =
    "bbbbbcebdbefbbhebdbeebdbdafbbbaefdbdbdbbbagfbbhebdbeebdbeffedbbdbbccbbdbkbbhfffddaofffbaahbb"
    "hbddaabaabbbbbbbicbbbbaabndlbfbbbcadbffbdkbdbeebdbefdhebdbeebdbefbdeafhacfbdlbbbfebdbeebdbef"
    "fccebbbbeebdbjabdeafbfdbdbaclbbecfbbbbbbbdbdfdaaaaaabbdhhbfbpbbheebdbbbdbhfbbhfdbeabacdecaab"
    "bbaabdbbfdbcabaabbacdbdbbaabbbbbbbbaaeaaaababbaabbbaabbaabaabaabbfbaahaabbddbaabbbcaaacbabaa"
    "fccbhdldhfbbbbdbbaabbbffbjnbbdbcgaabdbaabaaddhcabbddbiggbgbbbbbbddbffdcjbdbeebbbbeffccebdbee"
    "bbbbefbdfgadfbbbbaaheebffebbcebdbefdbffebbcebdbehbbfhaabdbbbfhfbdcclfffbdbdbacdbbjbcabbbbbbf"
    "ebeffffeafebdhjbdbeebdbefbjebdbjbdbhcbdfjbdbfbbbfeebeaebdbjbdbefdbfebdbeebdbefdhldbbbbbbpdcd"
    "dabbbdbaabbdbfbbbbaabaebbbbbdbbeaakfbbhfjbdddiejflcifbbbbaaeabbbbdbbbbeafcabdbbaabbddbbaabba"
    "baaaacbaabdaabdbaabaebbbcceabbbbdbbbbcaababdbbdcddafbbhfcdegebdbdbbbffbbbffcacacabdbbdddbaaa"
    "abbbbacfbdbaadbbbppbbfbbddnjfbaabdbdbbdbdbdbaabfbhbfbcadbfbaabbaaaabdaabbbaabbaaaaaaaabbaabd"
    "bfbaabbddbdfbdbbhbdbbaabdbiebbcadiafbaaaaccbbbbaabaaabaaaaabaaaabbfbbbaabcbadbaaaabbaaaaabab"
    "baabbaaaaaaabaaaaaaaaaabaaaaabbacaaabaaaacbaabbaaabaacbababaaaaaaaccaaaaaaaaaaaaabbacdbaaaab"
    "cdcbaaaeaabbdbdgebbbbaaaabbaagebbbbdfcabdbbaabffbaabbaaaaaaaabbaabccccbaaaafhcgdadabfbaccaaa"
    "dbbbbgcbaabblhbbfhfdaabbbbbcmhfbbbdbfacbfcccabfacdecbfdbldbkadhaacmfdhoabacbdbbbbbbbbaabaabb"
    "hacbbaaaabbbdfbbbcabnaabbabaabcbaabgbabcabacbaaeefeeaabdbbbbaaabadbcbbddbaabcbcobffjbdbfffeh"
    "ebfdfbbbbacaadbaabbddcaeefbacldambdbdbbdacggcbfdbdbjbdbeeabbbfebdbeebdbefbbbffbdbbbaaaebbfce"
    "bbfebdbeebdbkbdfebdbeebdbmdlbgcdbbdndlfdbdfbbacbdbaabaeaabbbbbbbbbhndbffbdaadcabdcefgdfbdbee"
    "bdbbcfbdfcbbdbeebdbeaebbhfbbbbbbdbbjjbfebdbeebdbefbbmbdbeebdbefdaaffdbfbbhaefbbbffbbbbdbbbbb"
    "bbdeabaabdbhbfbbdbbbffbdfhbbbbbbhbfhbkcbbddbhdhbbaaaabaabhbfaabdfbdbbaabaabcccabbaabbaaaaaaa"
    "abbaabccbdaaaabaabbbbbbfdcbebfbacababfbeadacaahbbfjbffddbbacdaifdbfhbbbbbbbaabbdbbbbbbaabdba"
    "cbbfbbdbdhiihbbbdbdlfbaambdbeebdbefbbbkbdbeebdbeccbbbaobccbbbbjebcbmdbagddbefdbfebdbeebdbqff"
    "bfcabbbcaaafBbbbbbhbdbfbaabfdbbaabdbbpfdcbchbccbaacblddabcbbdbdbjbdbkbbbkbdbeebdbehdccfhddbd"
    "bkembdbjbdbkbbmbdbeebdb";

inline constexpr std::string_view kIq2XxsGaps =
    "bbbbbbfbdbbbffdbfbflhbfdnDllbrJzbfjbfbdljbflfbdlntbjxbrDrfdbfldbfbvxx+dj+rbfjhrlfdnflrhjVjXf"
    "ldltPFHn+pbfrBzd+pTRbfvphbXhVb+BbfrnNBt+RxlV++vZbffdbffhdjbfrrBhdxhxhjDflJpvj+h+DbfrdXPdj+dF"
    "rfdfbJfxzT+r+Bbx+vLPjfF+h+h+zfrxDN+dDJd+HbT++D++++fbftBBll+l+tbfdnrJFHvtrL+D+J+vflfTvN+fXtj+"
    "J+++xR++PHvD+v+R+++++dV";

inline constexpr std::string_view kIq2XsGaps =
    "bbbbbbbbbbbbdbbbbbbbdbfbbbdbdbjbbbbbbbbbbfbbbdbffdbfrbbbdbfjbfdnhtbbbbbbbdbfbbbdbbdjbfrbbbdb"
    "fjbfjhBbfndbBxbbbbbbfdfbfflrhbbfrBftrfRdjbbbbbbbdbfbbbdbfhbbfrbbbdbfjbfrlbnbbdrrJbbbdbfjbdbl"
    "fBbfr+blvVbfbpltvdT+pPbbbbbbbfjbfrrjbfrfpFtHxdbfpb+bBjFlp+hdfbjvtn+flxlLdbtbbbbbbbdbfbbbbbbf"
    "dfbfrbbbdbfjbfrdphbfbnb+bbbbdbdbjbfrlpbflfRjhvfTbfrdhhHjtfpF+zbbbdbffdbfrBbfdnbZDXbbfjhrjrhf"
    "VfNFvhlphHBjb++fxbfrlhltb+XnDpn+xrdR+JZX+lHhHbbbdbfhbbfrbvbbbbdrjfLrJbpfdbfbbnrptDTtLBfpvjbv"
    "h+RHfhjdbfrnpxtB+vttdzff+lLbR+LNL+hFJbdbjhTTfHdbdtBrJN++NttjbdVff+bbTbLp";

inline constexpr std::string_view kIq2SGaps =
    "bbbbbbbbbbbbdbbbbbbbdbbbbbbbdbfddbbbbbbbbdbfbbbdbbbbdbdbfbbfbfbbbdbfhbbbbbdndddhhbbbbbbbdbbb"
    "bbbbbbbbbbbbfbbbbdbdbfbbbbbbbbbdbdbbbbbbbdbfbbbdbfjbbbbdndbdbfjbfrbbbdbbbbddbbbbbbbbdbfdhnbb"
    "fbbbdhdbdbfjhrjbhdbjHlbbbbbbbdbbdbbbdbbbbbbbdbbddbdbfbbbbbbbbbbbbdbbbbbbbdbfbbbdbpbdbdfbfdfb"
    "pbfrbbbdbbbbdbdbbbbbbbdbfbbbdbfjbbbbbbbdbfbbbdbfjbfrdbdbfjbfrzbbbbbdbdhbbbdbfjbxbbbdbfjbfpvj"
    "frnNbbbdbbbbddbbfbbhfhdnbbfbbfhbbfbfjbfrhldbdfxbpdbbbbdbdbfbbbdbfjbfrdbdbfjbfndBbfrpLdfbpbfz"
    "rbbf+fvlBlbtbbbbbbbbbbbdbbbbbbbbbbbfbfdbdbfbbbdbbbbbbfbbbbbbbdbfbbbdbfjbfbbbffdbdbfjbxbbbbbb"
    "bbbbbbdbbbbbbbdbfbbbdbfjbbbbbbbdbfbbbdbfhbbfrbbbdbfjbfrvfbdbbbbdbfbbbdbflfrbbbdbfjbfrnnbfr+b"
    "bbbdbbbbbbbdbbbbbbbdbfbbbdbpbbbbbbbdbfbbbdbfjbfrdbdbfjbfpbBbbbbbbbdbfbbbdbfjbfrbbbdbfjbfrBbf"
    "nd+bbbbdbfjbfhjBbfr+bpPtdbbdbbbdbfdbdbflfrbbbdbfjbfrpnfrnFhdbdbfjbfrBbfrhpnp+npbfNtlz+FRhbbb"
    "dbdbdfbfbbbdhdfbpbdbbbbdbfbbbdbpbfpbddbbpbfTbbbbbbbdhbbbdbfjbfrbbbdbfjbfrhtbfpb+bdfbpbfLhbxv"
    "ZvblrhbdbbbbffbbbdbfjbfrdfbpbfhLbfrXdbbbdbfjbfrnnbfrPdhFpHbfndZbHd++brdddhfbbfLfBvHfldbDdbpd"
    "bfrHnfp+XZpXTtBbjbdJt";

inline constexpr std::string_view kIq3XxsGaps =
    "bbebdabgiybdbebgdcbgklhbbegbgbdjfndfabkIsteklbdfspYwtdbunpbebgbebbkaxbggbUbebggHfbnimpkdINdr"
    "sl+ynFbgbebdciEbbcbggAdahbgfabmamtgdRdGnxtjA+qbkwBgbgbumefbnikbAbemupor+iosfflAEruNutknbld+y"
    "toapfqDEKkGnu+ycbnXwwhfpwEnFhOCkdIhw+ARnXpbnCFDKJf+rGKWNnXbbarpRjPAevmnuGpEbr+p";

inline constexpr std::string_view kIq3SGaps =
    "aacbaaabbbadfebcbbbebgccaaabdadccdbdgmdefadbacccdcdfcbbbmchfdcbgbcfdbmbdckdbcffcfojblbdefdbo"
    "ekcbnqogbblbdemdtaabdabbbabgcbnbcifabcbdegcfgbnfbjcbadffcjcjgccacffadeqfkbebmbgdbdugcfgboMdc"
    "mbAbebgldqfhabbbabbbcbdabgbbcbmacbcbfcdccdcfgxccjbegbjdjcdbcdibebgfnkficgcdycgeimakmhbejBdtd"
    "mbkezgbbbcgbbebcbjfhbbgebmpjdbjfjblygdebdaibdfnhfedgqfdmgbkejjmssFbmbkIdffdccggpjebbgfeffdtb"
    "eedjeocflebebgdIbrkaylbjGyqtxekkfyfdfndcclfebbegiFfijefmweaomelffcljlJlsb+cFbn+cbblbuppgCvrf"
    "kefhleo+anoncytuAOb+adciblblfpgkobBcdfcgqyxcnvdfexPpFwM";

}  // namespace tenvert::gguf
