# hetd under ThreadSanitizer.
get_target_property(sources hetd SOURCES)
get_target_property(folder hetd SOURCE_DIR)
list(TRANSFORM sources PREPEND ${folder}/)
add_executable(hetd_tsan ${sources})
target_compile_definitions(hetd_tsan PRIVATE
  $<TARGET_PROPERTY:hetd,COMPILE_DEFINITIONS>)
target_precompile_headers(hetd_tsan PRIVATE <algorithm> <chrono>
  <condition_variable> <filesystem> <format> <functional> <map> <thread>)
target_link_libraries(hetd_tsan PRIVATE het_tsan)
# It finds the translator as hetd does, in ../lib/het.
set_target_properties(hetd_tsan PROPERTIES EXPORT_COMPILE_COMMANDS OFF
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)
