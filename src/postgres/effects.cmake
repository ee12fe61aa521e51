set(effects effects/perform.cpp effects/reconcile.cpp effects/repair.cpp effects/rules.cpp effects/table.cpp)
target_sources(holdfast_postgres PRIVATE ${effects})
target_link_libraries(holdfast_postgres PRIVATE Boost::json Boost::url)
holdfast_units(postgres effects)
