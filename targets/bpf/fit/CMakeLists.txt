target_sources(het_compiler PRIVATE
  Arithmetic.cpp Atomics.cpp FittedTarget.cpp Module.cpp Multiply.cpp
  Processor.cpp)
