gprof_lite_component(base)
target_link_libraries(gprof_lite_base PRIVATE gprof_lite_json gprof_lite_rapidjson)
# As separate objects, so that the injector links only those that it uses.
set_target_properties(gprof_lite_base PROPERTIES UNITY_BUILD OFF)
