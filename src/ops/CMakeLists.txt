set(chaos chaos.cpp chaos_admin.cpp chaos_http.cpp chaos_tcp.cpp fault_rules.cpp)
set(monitor
  checklist.cpp control_note.cpp controls.cpp json_log.cpp monitor.cpp presence.cpp process_metrics.cpp
  process_note.cpp store_contact.cpp store_metrics.cpp)

holdfast_module(ops
  SOURCES ${chaos} ${monitor}
  PUBLIC holdfast::http holdfast::jobs
  PRIVATE fmt::fmt Boost::json)
holdfast_units(ops chaos monitor)
