# blockscope_core: PTX, traces, the two back ends and the analysis. It needs the standard library only.
file(GLOB core_sources CONFIGURE_DEPENDS support/*.cpp ptx/*.cpp trace/*.cpp device/*.cpp sim/*.cpp
     cuda/*.cpp analysis/*.cpp)
add_library(blockscope_core STATIC ${core_sources})
target_include_directories(blockscope_core PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(blockscope_core PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
target_precompile_headers(blockscope_core PRIVATE <algorithm> <chrono> <functional> <map> <memory> <optional>
                          <span> <stop_token> <string> <unordered_map> <variant> <vector>)
