include(GNUInstallDirs)

# The program writes its own man page and completions.
set(share ${PROJECT_BINARY_DIR}/share)
file(MAKE_DIRECTORY ${share})
foreach(pair man=tenvert.1 bash=tenvert zsh=_tenvert fish=tenvert.fish)
  string(REPLACE "=" ";" pair ${pair})
  list(GET pair 0 kind)
  list(GET pair 1 name)
  add_custom_command(OUTPUT ${share}/${name}
    COMMAND tenvert completion ${kind} > ${share}/${name} DEPENDS tenvert)
  list(APPEND generated_references ${share}/${name})
endforeach()
add_custom_target(references ALL DEPENDS ${generated_references})

install(TARGETS tenvert)
install(FILES ${share}/tenvert.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${share}/tenvert DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${share}/_tenvert DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)
install(FILES ${share}/tenvert.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})

# A static binary carries its libraries, and so their notices, as Debian's packages state them.
if(TENVERT_STATIC)
  foreach(package libabsl-dev libc6-dev libcli11-dev libcrypto++-dev libcsv-dev libdeflate-dev
          libdragonbox-dev libfast-float-dev libfmt-dev libjpeg62-turbo-dev libminizip-dev libpng-dev
          libprotobuf-dev libre2-dev libstdc++6 libutfcpp-dev libyaml-dev nlohmann-json3-dev zlib1g-dev)
    find_file(notice_of_${package} copyright PATH_SUFFIXES share/doc/${package} REQUIRED)
    file(REAL_PATH ${notice_of_${package}} notice)
    install(FILES ${notice} DESTINATION ${CMAKE_INSTALL_DOCDIR}/licenses RENAME ${package}.txt)
  endforeach()
endif()

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The tenvert project")
set(CPACK_PACKAGE_DESCRIPTION "Reads tensors as JSON, protobuf, NumPy and safetensors files.")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME tenvert-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_STRIP_FILES ON)
include(CPack)
