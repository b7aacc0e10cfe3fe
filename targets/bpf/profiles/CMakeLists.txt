# The shipped profiles are built into the binaries, and installed as examples.
set(entries "")
foreach(name linux v1 v2 v3 v4 rfc9669 nfp windows)
  set(copy ${PROJECT_BINARY_DIR}/share/het/bpf-profiles/${name}.json)
  configure_file(${name}.json ${copy} COPYONLY)
  install(FILES ${copy} DESTINATION share/het/bpf-profiles)
  file(READ ${name}.json text)
  string(APPEND entries "{\"${name}\", R\"json(${text})json\"},\n")
endforeach()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/BpfProfiles.def
     CONTENT "@entries@" @ONLY)
