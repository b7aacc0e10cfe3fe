option(HET_FUZZ "Build the libFuzzer targets, with ASan and UBSan" OFF)
if(NOT HET_FUZZ)
  return()
endif()

# het_add_fuzzer(NAME SOURCE...) builds test/fuzz/fuzz-NAME. The sources are
# named from the project's root.
function(het_add_fuzzer name)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/)
  add_executable(fuzz-${name} ${ARGN})
  set_target_properties(fuzz-${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  set(flags -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  target_compile_options(fuzz-${name} PRIVATE -O1 -gline-tables-only ${flags})
  target_link_options(fuzz-${name} PRIVATE ${flags})
endfunction()

het_add_fuzzer(profile test/fuzz/Profile.cpp runtime/Json.cpp
  targets/bpf/bytecode/Instruction.cpp targets/bpf/bytecode/Profile.cpp
  targets/bpf/bytecode/ProfileFile.cpp)

set(parts Analysis Check Format Instruction Inventory Object ObjectBtf Profile ProfileFile)
list(TRANSFORM parts REPLACE ".+" "targets/bpf/bytecode/\\0.cpp")
het_add_fuzzer(check test/fuzz/Check.cpp runtime/Json.cpp ${parts})
