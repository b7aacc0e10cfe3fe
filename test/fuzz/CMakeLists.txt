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

het_add_fuzzer(csv test/fuzz/Csv.cpp runtime/storage/Dialect.cpp runtime/storage/Number.cpp)
target_include_directories(fuzz-csv PRIVATE ${PROJECT_BINARY_DIR}/include)

set(parts Analysis Check Format Instruction Inventory Object ObjectBtf Profile ProfileFile)
list(TRANSFORM parts REPLACE ".+" "targets/bpf/bytecode/\\0.cpp")
het_add_fuzzer(check test/fuzz/Check.cpp runtime/Json.cpp ${parts})

# The user-space executor, with the same instrumentation. Generated code lacks
# what the check of function types reads.
file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/targets/bpf/bytecode/*.cpp
  ${PROJECT_SOURCE_DIR}/targets/bpf/executor/*.cpp
  ${PROJECT_SOURCE_DIR}/targets/bpf/executor/environment/*.cpp)
add_library(fuzzed_executor STATIC ${sources} ${PROJECT_SOURCE_DIR}/runtime/Json.cpp
  ${PROJECT_SOURCE_DIR}/targets/bpf/device/Libbpf.cpp)
target_include_directories(fuzzed_executor PUBLIC ${PROJECT_SOURCE_DIR}/runtime/include)
target_compile_options(fuzzed_executor PRIVATE
  $<TARGET_PROPERTY:fuzz-check,COMPILE_OPTIONS> -fno-sanitize=function)

file(GLOB translator CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     ${PROJECT_SOURCE_DIR}/targets/bpf/translator/*.cpp)
list(FILTER translator EXCLUDE REGEX Main.cpp)
het_add_fuzzer(object test/fuzz/Object.cpp)
het_add_fuzzer(helpers test/fuzz/Helpers.cpp)
het_add_fuzzer(bytecode test/fuzz/Bytecode.cpp ${translator})
target_include_directories(fuzz-bytecode SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(fuzz-bytecode PRIVATE LLVM)
foreach(name object helpers bytecode)
  target_link_libraries(fuzz-${name} PRIVATE fuzzed_executor)
endforeach()
