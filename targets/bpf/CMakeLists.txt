target_sources(het_compiler PRIVATE
  compile/Addresses.cpp compile/Arithmetic.cpp compile/Atomics.cpp
  compile/BpfTarget.cpp compile/Branchless.cpp compile/ObjectFile.cpp
  compile/ConstantPool.cpp compile/Copies.cpp compile/ItemLoop.cpp compile/Layout.cpp
  compile/Optimize.cpp compile/Outline.cpp compile/Program.cpp
  compile/RangeChecks.cpp compile/Regions.cpp compile/Unsupported.cpp
  compile/Btf.cpp compile/Calls.cpp compile/Floats.cpp compile/Services.cpp compile/Stack.cpp
  compile/Subroutines.cpp compile/Variables.cpp compile/WideIntegers.cpp)
target_sources(het_runtime PRIVATE
  device/BpfDevice.cpp device/Curtain.cpp device/Heap.cpp device/Libbpf.cpp
  device/ExecutorDevice.cpp device/Family.cpp device/KernelDevice.cpp device/MapHeap.cpp device/Object.cpp
  device/Share.cpp device/UserDevice.cpp)
het_add_bitcode_library(soft-float soft-float/SoftFloat.cpp -std=c++23 -fno-exceptions)
add_subdirectory(events)
add_subdirectory(executor)
add_subdirectory(bytecode)
add_subdirectory(profiles)
add_subdirectory(fit)
add_subdirectory(translator)
add_subdirectory(service)
