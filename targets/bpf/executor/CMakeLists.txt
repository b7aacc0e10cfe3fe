target_sources(het_runtime PRIVATE Cache.cpp Code.cpp Run.cpp)
add_subdirectory(environment)
