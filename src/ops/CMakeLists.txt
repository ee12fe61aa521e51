set(chaos chaos.cpp chaos_admin.cpp chaos_http.cpp chaos_tcp.cpp fault_rules.cpp)

holdfast_module(ops
  SOURCES ${chaos}
  PUBLIC holdfast::http
  PRIVATE fmt::fmt Boost::json)
holdfast_units(ops chaos)
