# A static binary carries its libraries, and so their notices, as Debian's packages state them.
set(notices ${PROJECT_BINARY_DIR}/licenses)
foreach(package libabsl-dev libc6-dev libcli11-dev libcrypto++-dev libdeflate-dev
        libdragonbox-dev libfast-float-dev libfmt-dev libjpeg62-turbo-dev libminizip-dev libpng-dev
        libflatbuffers-dev libmsgpack-cxx-dev
        libprotobuf-dev libre2-dev libstdc++6 libutfcpp-dev libyaml-dev nlohmann-json3-dev zlib1g-dev
        libarchive-dev libbz2-dev liblz4-dev liblzma-dev libprotoc-dev libzstd-dev
        libaec-dev libhdf5-dev libleveldb-dev libsnappy-dev)
  find_file(notice_of_${package} copyright PATH_SUFFIXES share/doc/${package} REQUIRED)
  configure_file(${notice_of_${package}} ${notices}/${package}.txt COPYONLY)
endforeach()

# For these, a notice only names a file that other systems lack.
foreach(license Apache-2.0 CC0-1.0 GPL-2 GPL-3 LGPL-2 LGPL-2.1)
  configure_file(/usr/share/common-licenses/${license} ${notices}/${license}.txt COPYONLY)
endforeach()
