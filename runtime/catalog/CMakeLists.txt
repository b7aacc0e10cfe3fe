target_sources(het_common PRIVATE Costs.cpp Entry.cpp File.cpp Select.cpp Type.cpp)
target_sources(het_runtime PRIVATE Api.cpp Calibrate.cpp Call.cpp Invoke.cpp Loaded.cpp)
