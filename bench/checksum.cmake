holdfast_measurement(bench checksum.cpp holdfast::objects)
