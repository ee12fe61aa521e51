holdfast_measurement(bench dashboard.cpp holdfast_engine_support holdfast::dashboard holdfast::ops Boost::json)
