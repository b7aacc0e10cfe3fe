# het_add_sanitized_runtime(NAME PATTERN FLAG...) builds the runtime as libNAME.a.
# To save time, only the sources that match are instrumented.
function(het_add_sanitized_runtime name pattern)
  get_target_property(sources het_runtime SOURCES)
  list(FILTER sources INCLUDE REGEX "${pattern}[.]cpp$")
  list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/runtime/ REGEX "^[^/]")
  add_library(${name} STATIC ${sources} $<TARGET_OBJECTS:het_common>
    "$<FILTER:$<TARGET_OBJECTS:het_runtime>,EXCLUDE,(${pattern}[.]cpp[.]o|pch)$>")
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/runtime/include)
  target_include_directories(${name} SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/include)
  target_compile_definitions(${name} PRIVATE
    $<TARGET_PROPERTY:het_runtime,COMPILE_DEFINITIONS>)
  target_compile_options(${name} PUBLIC -gline-tables-only ${ARGN})
  target_link_options(${name} PUBLIC ${ARGN})
  target_precompile_headers(${name} PRIVATE <algorithm> <chrono>
    <condition_variable> <filesystem> <format> <functional> <map> <thread>)
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endfunction()

set(threaded Handles Launch OpenDevice PoolDevice Sequence Channel Connection
  DmaDevice Protocol ServiceDevice SvaDevice BpfDevice Code ExecutorDevice Share)
list(JOIN threaded "|" threaded)
het_add_sanitized_runtime(het_tsan "(^|/)(${threaded})" -fsanitize=thread -O1)

# Generated code lacks what the check of function types reads.
het_add_sanitized_runtime(het_asan ".*" -O0 -fsanitize=address,undefined
  -fno-sanitize=function -fno-sanitize-recover=all)
