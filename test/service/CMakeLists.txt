# The runtime and hetd under ThreadSanitizer. To save time, what is not about
# threads is linked as it is.
set(threaded Handles.cpp Launch.cpp OpenDevice.cpp PoolDevice.cpp Sequence.cpp
  Channel.cpp Connection.cpp DmaDevice.cpp Protocol.cpp ServiceDevice.cpp
  SvaDevice.cpp BpfDevice.cpp Code.cpp ExecutorDevice.cpp Share.cpp)
list(JOIN threaded "|" threaded)
get_target_property(sources het_runtime SOURCES)
list(FILTER sources INCLUDE REGEX "(^|/)(${threaded})$")
list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/runtime/ REGEX "^[^/]")

add_library(het_tsan STATIC ${sources} $<TARGET_OBJECTS:het_common>
  "$<FILTER:$<TARGET_OBJECTS:het_runtime>,EXCLUDE,(/(${threaded})[.]o|pch)$>")
target_include_directories(het_tsan PUBLIC ${PROJECT_SOURCE_DIR}/runtime/include)
target_compile_options(het_tsan PUBLIC -fsanitize=thread -O1 -gline-tables-only)
target_link_options(het_tsan PUBLIC -fsanitize=thread)
target_precompile_headers(het_tsan PRIVATE <algorithm> <chrono>
  <condition_variable> <filesystem> <format> <functional> <map> <thread>)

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
set_target_properties(het_tsan hetd_tsan PROPERTIES EXPORT_COMPILE_COMMANDS OFF
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)
