add_library(het_compiler OBJECT
  CallGraph.cpp DeviceFunctions.cpp DeviceLink.cpp Diagnostic.cpp
  Fingerprint.cpp Flatten.cpp Form.cpp Images.cpp Kernel.cpp KernelName.cpp
  Launch.cpp Merge.cpp Messages.cpp NoteThreads.cpp Pipeline.cpp Place.cpp
  Portable.cpp Raise.cpp Seal.cpp ShareFiles.cpp SplitHost.cpp Target.cpp Targets.cpp Verify.cpp
  VerifyLaunches.cpp VerifyPortable.cpp View.cpp ViewContext.cpp
  ViewPipeline.cpp Vocabulary.cpp CountedLoop.cpp Divergence.cpp Regions.cpp
  ThreadState.cpp TargetMetadata.cpp Cuts.cpp Locals.cpp Warps.cpp
  InexactMath.cpp Pinned.cpp Versions.cpp InlineMath.cpp KernelCode.cpp LibraryMath.cpp
  CheckBarriers.cpp Schedule.cpp SharedAtomics.cpp WideConversions.cpp
  boundary/Accesses.cpp boundary/Assume.cpp boundary/DeadArguments.cpp
  boundary/Explain.cpp boundary/Expose.cpp boundary/Exposer.cpp
  boundary/Facts.cpp boundary/HostModel.cpp boundary/HostValues.cpp
  boundary/Inline.cpp boundary/Inputs.cpp
  boundary/Launchers.cpp boundary/Origins.cpp boundary/Plan.cpp
  boundary/Prune.cpp boundary/RuntimeCalls.cpp
  boundary/Specialize.cpp boundary/Survey.cpp
  cuda/Configuration.cpp
  cuda/Arithmetic.cpp
  cuda/Builtins.cpp cuda/Combine.cpp cuda/InlinePtx.cpp cuda/RaiseDevice.cpp
  cuda/InlinePtxFloat.cpp cuda/InlinePtxInteger.cpp cuda/InlinePtxMachine.cpp
  cuda/InlinePtxMemory.cpp cuda/InlinePtxSyntax.cpp cuda/InlinePtxThreads.cpp)
target_sources(het_compiler PRIVATE
  sequence/AccessProgram.cpp sequence/Chain.cpp sequence/Copies.cpp
  sequence/DropWaits.cpp sequence/Fuse.cpp sequence/FusedKernel.cpp
  sequence/Gather.cpp sequence/HostPaths.cpp sequence/Intermediates.cpp
  sequence/KernelAccesses.cpp)
target_sources(het_compiler PRIVATE Annotations.cpp Records.cpp
  catalog/Dispatch.cpp catalog/Entries.cpp catalog/Files.cpp catalog/Lower.cpp)
target_sources(het_compiler INTERFACE $<TARGET_OBJECTS:het_common>)
target_include_directories(het_compiler SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
target_compile_definitions(het_compiler PUBLIC HET_VERSION="${PROJECT_VERSION}")
target_link_libraries(het_compiler PUBLIC LLVM)
target_precompile_headers(het_compiler PRIVATE Precompiled.h)

add_library(HetPasses MODULE Plugin.cpp)
set_target_properties(HetPasses PROPERTIES PREFIX "" DEFINE_SYMBOL "")
target_link_libraries(HetPasses PRIVATE het_compiler)
target_precompile_headers(HetPasses REUSE_FROM het_compiler)
install(TARGETS HetPasses DESTINATION lib)

het_add_bitcode_library(portable device-lib/Portable.c)
het_add_bitcode_library(float-math device-lib/math/Math.c -fno-math-errno -Wdouble-promotion)
het_add_bitcode_library(double-math device-lib/math/Math.c -fno-math-errno -DHET_DOUBLE)
add_subdirectory(device-lib/libclc)
