set(calls buffer_pool.cpp caller.cpp cargo.cpp compare.cpp context.cpp digest.cpp gate.cpp health.cpp pairing.cpp
  route.cpp rule.cpp selection.cpp survey.cpp)
set(flow chunks.cpp copy.cpp gatherer.cpp large_object.cpp listing_job.cpp object_job.cpp registry.cpp status.cpp
  wording.cpp work.cpp)

holdfast_module(transfer
  SOURCES ${calls} ${flow} records.cpp
  PUBLIC holdfast::jobs holdfast::objects
  PRIVATE fmt::fmt Boost::json)
holdfast_units(transfer calls flow)
