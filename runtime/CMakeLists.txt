add_library(het_runtime OBJECT
  Api.cpp DeviceTable.cpp Handles.cpp Launch.cpp OpenDevice.cpp PoolDevice.cpp
  Reach.cpp Registry.cpp Sequence.cpp Threads.cpp Trace.cpp Versions.cpp
  Fibers.cpp Installation.cpp Pages.cpp StackContext.cpp StaticLink.cpp)

# What the compiler has too.
add_library(het_common OBJECT Json.cpp)
target_precompile_headers(het_common PRIVATE
  <algorithm> <expected> <filesystem> <format> <map> <memory_resource> <ranges>)
set(objects $<TARGET_OBJECTS:het_runtime> $<TARGET_OBJECTS:het_common>)

add_subdirectory(catalog)
add_subdirectory(cuda)
add_subdirectory(service)
add_subdirectory(storage)
target_include_directories(het_runtime PUBLIC include)
target_include_directories(het_runtime SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/include)
target_precompile_headers(het_runtime PRIVATE
  <algorithm> <atomic> <chrono> <condition_variable> <functional> <map> <memory>
  <mutex> <optional> <span> <stdexcept> <string> <thread> <unordered_map>
  <vector>)

# Shared libraries link libhet.so.
add_library(het_shared SHARED ${objects})
set_target_properties(het_shared PROPERTIES OUTPUT_NAME het SOVERSION 1
  VERSION 1.${PROJECT_VERSION_MINOR}.${PROJECT_VERSION_PATCH})
target_link_libraries(het_shared PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(het_shared PRIVATE LINKER:-z,nodelete
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/het.map)

# Executables link libhet.a, so they run anywhere. It is one object, so that an
# executable has all of the runtime or none, and can serve its shared libraries.
set(whole ${CMAKE_CURRENT_BINARY_DIR}/het.o)
add_custom_command(
  OUTPUT ${whole}
  COMMAND ${LLVM_TOOLS_BINARY_DIR}/ld.lld -r -o ${whole}
          "$<FILTER:${objects},INCLUDE,[.]o$>"
  DEPENDS het_runtime het_common ${objects}
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(het_static STATIC ${whole})
target_include_directories(het_static INTERFACE include)
target_link_libraries(het_static INTERFACE Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(het_static PROPERTIES OUTPUT_NAME het LINKER_LANGUAGE CXX
  ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_library(het_link_marker STATIC LinkMarker.c)
set_target_properties(het_link_marker PROPERTIES
  ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/het)

# The build folder has the layout of an installation.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     include/*)
foreach(header IN LISTS headers)
  configure_file(${header} ${PROJECT_BINARY_DIR}/${header} COPYONLY)
endforeach()

# hetcc searches a folder that holds nothing else, to hide no user's header.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/lib/het/include)
file(CREATE_LINK ../../../include/het ${PROJECT_BINARY_DIR}/lib/het/include/het
     SYMBOLIC)

install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/het/include DESTINATION lib/het)
install(TARGETS het_shared het_static DESTINATION lib)
install(TARGETS het_link_marker DESTINATION lib/het)
install(DIRECTORY include/ DESTINATION include)
