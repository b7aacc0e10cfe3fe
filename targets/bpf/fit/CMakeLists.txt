target_sources(het_compiler PRIVATE
  Arithmetic.cpp Atomics.cpp Emitted.cpp FittedTarget.cpp Module.cpp Multiply.cpp
  Processor.cpp)
