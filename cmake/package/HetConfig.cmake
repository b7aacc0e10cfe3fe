# find_package(Het) gives Het::het, the runtime with its headers, and the programs
# Het::hetcc, Het::het++ and Het::hetd. Only those compilers compile a launch.
cmake_path(SET _het_prefix NORMALIZE "${CMAKE_CURRENT_LIST_DIR}/../../..")
if(NOT TARGET Het::het)
  add_library(Het::het SHARED IMPORTED)
  set_target_properties(Het::het PROPERTIES
    IMPORTED_LOCATION "${_het_prefix}lib/libhet.so"
    IMPORTED_SONAME libhet.so.1
    INTERFACE_INCLUDE_DIRECTORIES "${_het_prefix}include")
  foreach(_het_program hetcc het++ hetd)
    add_executable(Het::${_het_program} IMPORTED)
    set_target_properties(Het::${_het_program} PROPERTIES
      IMPORTED_LOCATION "${_het_prefix}bin/${_het_program}")
  endforeach()
endif()
unset(_het_prefix)
