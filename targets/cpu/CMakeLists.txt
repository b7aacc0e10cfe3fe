target_sources(het_runtime PRIVATE
  device/Block.cpp device/CpuDevice.cpp
  device/Services.cpp device/Variables.cpp)
target_sources(het_compiler PRIVATE
  compile/BusyThreads.cpp compile/CombineAtomics.cpp compile/CpuTarget.cpp
  compile/Entry.cpp compile/EqualArms.cpp
  compile/GlobalIndex.cpp compile/Levels.cpp compile/Plan.cpp
  compile/Pieces.cpp compile/Sanitize.cpp compile/SharedMemory.cpp compile/ThreadLoops.cpp
  compile/simd/Atomics.cpp compile/simd/Candidate.cpp compile/simd/Choices.cpp
  compile/simd/Cost.cpp compile/simd/FlowOrder.cpp compile/simd/Lanes.cpp
  compile/simd/Memory.cpp compile/simd/Operations.cpp compile/simd/Partings.cpp
  compile/simd/Prefetch.cpp compile/simd/Prepare.cpp compile/simd/Records.cpp
  compile/simd/Shapes.cpp compile/simd/Speculation.cpp compile/simd/Vectorize.cpp
  compile/simd/WarpOperations.cpp compile/simd/WideMasks.cpp)
