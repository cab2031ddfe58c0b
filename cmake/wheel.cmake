# A Python wheel whose one script is the static binary. That needs no C library, so it suits both
# glibc and musl.
set(release tenvert-${PROJECT_VERSION})
set(stage ${PROJECT_BINARY_DIR}/wheel/${release})
set(platforms manylinux2014 manylinux_2_17 musllinux_1_1)
list(TRANSFORM platforms APPEND _${CMAKE_SYSTEM_PROCESSOR})
list(JOIN platforms . platform_tag)
list(JOIN platforms "\nTag: py3-none-" platform_lines)
set(wheel ${PROJECT_BINARY_DIR}/packages/${release}-py3-none-${platform_tag}.whl)

set(templates ${CMAKE_CURRENT_LIST_DIR}/wheel)
configure_file(${templates}/METADATA.in ${stage}/${release}.dist-info/METADATA @ONLY)
configure_file(${templates}/WHEEL.in ${stage}/${release}.dist-info/WHEEL @ONLY)
configure_file(${templates}/__main__.py ${stage}/tenvert/__main__.py COPYONLY)
file(CONFIGURE OUTPUT ${stage}/tenvert/__init__.py CONTENT "")
file(COPY ${notices} DESTINATION ${stage}/${release}.dist-info)
file(MAKE_DIRECTORY ${stage}/${release}.data/scripts ${PROJECT_BINARY_DIR}/packages)

add_custom_command(OUTPUT ${wheel}
  COMMAND ${CMAKE_STRIP} -o ${stage}/${release}.data/scripts/tenvert $<TARGET_FILE:tenvert>
  COMMAND ${TENVERT_PYTHON} -m wheel pack ${stage} --dest-dir ${PROJECT_BINARY_DIR}/packages
  DEPENDS tenvert ${templates}/METADATA.in ${templates}/WHEEL.in ${templates}/__main__.py)
add_custom_target(wheel DEPENDS ${wheel})
