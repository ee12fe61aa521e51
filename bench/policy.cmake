holdfast_measurement(bench policy.cpp holdfast::policy)
