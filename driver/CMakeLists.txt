find_library(CLANG_CPP_LIBRARY clang-cpp HINTS ${LLVM_LIBRARY_DIR} REQUIRED)
find_library(LLD_ELF_LIBRARY lldELF HINTS ${LLVM_LIBRARY_DIR} REQUIRED)
find_library(LLD_COMMON_LIBRARY lldCommon HINTS ${LLVM_LIBRARY_DIR} REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)
find_package(ZLIB REQUIRED)

add_executable(hetcc
  Compile.cpp Constructors.cpp Flags.cpp Frontend.cpp Link.cpp Lto.cpp Main.cpp Report.cpp Reproducer.cpp
  SourceFacts.cpp Workspace.cpp CrossingLayouts.cpp CudaHeaders.cpp
  BpfJob.cpp CudaSource.cpp Instance.cpp NvccFlags.cpp Planner.cpp SpacedLaunches.cpp
  libbpf/Command.cpp libbpf/Dependencies.cpp libbpf/Headers.cpp
  libbpf/ObjectStructs.cpp libbpf/Project.cpp libbpf/Structs.cpp)
target_compile_definitions(hetcc PRIVATE
  HET_CLANG="${LLVM_TOOLS_BINARY_DIR}/clang" HET_LIBOMP="${LLVM_LIBRARY_DIR}/libomp.so")
target_link_libraries(hetcc PRIVATE het_compiler ${LLD_ELF_LIBRARY}
  ${LLD_COMMON_LIBRARY} ${CLANG_CPP_LIBRARY} LLVM ZLIB::ZLIB ${ZSTD_LIBRARY})
target_precompile_headers(hetcc PRIVATE ../passes/Precompiled.h
  <clang/Driver/Compilation.h> <clang/Driver/Driver.h>
  <clang/Frontend/CompilerInstance.h>)
add_dependencies(hetcc het_static het_shared het_link_marker)
file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
file(CREATE_LINK hetcc ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/het++ SYMBOLIC)

# CUDA's headers, precompiled for the usual language settings.
file(GLOB cuda_headers CONFIGURE_DEPENDS
     ${PROJECT_SOURCE_DIR}/runtime/include/het/cuda/*.h)
set(pch ${PROJECT_BINARY_DIR}/lib/het/pch)
set(commands "")
foreach(standard gnu++17 c++11 c++14 c++17 c++20 c++23)
  foreach(level -O0 -O2)
    list(APPEND commands COMMAND hetcc --het-precompile -std=${standard} ${level}
         -x cu -c /dev/null -o /dev/null)
  endforeach()
endforeach()
add_custom_command(
  OUTPUT ${pch}.stamp
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${pch}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${pch}
  ${commands}
  COMMAND ${CMAKE_COMMAND} -E touch ${pch}.stamp
  DEPENDS ${cuda_headers} CudaHeaders.cpp CudaSource.cpp
  COMMENT "Precompiling CUDA's headers")
add_custom_target(het_cuda_pch ALL DEPENDS ${pch}.stamp)
install(DIRECTORY ${pch} DESTINATION lib/het)

# The standard catalog, which hetcc itself compiles.
set(standard ${PROJECT_BINARY_DIR}/lib/het/libhet_standard.so)
file(GLOB inputs CONFIGURE_DEPENDS
     ${PROJECT_SOURCE_DIR}/runtime/Abi.h ${PROJECT_SOURCE_DIR}/runtime/catalog/Entry.h
     ${PROJECT_SOURCE_DIR}/targets/*/Abi.h)
set(objects "")
foreach(name Standard StandardCsv)
  set(source ${PROJECT_SOURCE_DIR}/runtime/catalog/${name}.cpp)
  add_custom_command(
    OUTPUT ${name}.o
    COMMAND hetcc -O2 -fPIC --offload-arch=all -MD -MF ${name}.d -c ${source} -o ${name}.o
    DEPENDS ${source} ${inputs} ${pch}.stamp
    DEPFILE ${name}.d
    COMMENT "Compiling ${name}.cpp for every device" VERBATIM)
  list(APPEND objects ${name}.o)
endforeach()
add_custom_command(
  OUTPUT ${standard}
  COMMAND hetcc --driver-mode=g++ -shared ${objects} -o ${standard} "-Wl,-rpath,$ORIGIN/.."
  DEPENDS ${objects}
  COMMENT "Linking the standard catalog" VERBATIM)
add_custom_target(het_standard ALL DEPENDS ${standard})
add_dependencies(het_standard het_cuda_pch)
install(FILES ${standard} DESTINATION lib/het)

# A folder in the shape of a CUDA Toolkit, for builds that ask for one.
set(toolkit ${PROJECT_BINARY_DIR}/lib/het/cuda)
file(MAKE_DIRECTORY ${toolkit}/bin ${toolkit}/lib64 ${toolkit}/nvvm/libdevice)
file(CREATE_LINK ../../../../bin/hetcc ${toolkit}/bin/nvcc SYMBOLIC)
file(CREATE_LINK ../../../include/het/cuda ${toolkit}/include SYMBOLIC)
foreach(library cudart.so cudart_static.a cudadevrt.a cuda.so)
  file(CONFIGURE OUTPUT ${toolkit}/lib64/lib${library}
       CONTENT "GROUP(../../../libhet.a AS_NEEDED(-lstdc++ -lm))\n")
endforeach()
install(DIRECTORY ${toolkit} DESTINATION lib/het)

add_executable(het BpfBytes.cpp BpfRun.cpp BpfTools.cpp
  CallGraph.cpp CatalogTool.cpp Clangd.cpp CsvTool.cpp Het.cpp Inspect.cpp ../passes/Records.cpp ../passes/catalog/Files.cpp)
target_include_directories(het SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_compile_definitions(het PRIVATE HET_VERSION="${PROJECT_VERSION}")
# Loading libLLVM.so, or even libstdc++.so, takes longer than most tools run.
target_link_libraries(het PRIVATE het_static LLVMIRReader LLVMObject LLVMDemangle)
add_dependencies(het bpf-translator)
target_link_options(het PRIVATE -static-libstdc++ -static-libgcc
  LINKER:--gc-sections,--as-needed
  # The libraries that it calibrates use its runtime.
  LINKER:--export-dynamic-symbol=het_*,--export-dynamic-symbol=__het_*)

install(TARGETS hetcc het DESTINATION bin)
install(FILES ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/het++ DESTINATION bin)
