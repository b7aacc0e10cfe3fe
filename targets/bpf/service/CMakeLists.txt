add_executable(hetd Client.cpp ClientDevice.cpp Listener.cpp Main.cpp PageCache.cpp
  Programs.cpp Root.cpp Session.cpp WorkQueue.cpp)
target_compile_definitions(hetd PRIVATE HET_VERSION="${PROJECT_VERSION}")
target_precompile_headers(hetd PRIVATE <algorithm> <chrono> <condition_variable>
  <filesystem> <format> <functional> <map> <thread>)
target_link_libraries(hetd PRIVATE het_static)
target_link_options(hetd PRIVATE LINKER:--gc-sections)
add_dependencies(hetd bpf-translator)
install(TARGETS hetd DESTINATION bin)
