holdfast_test(soak SOURCES soak_test.cpp forgetful_disk.cpp power_loss_test.cpp LINK holdfast_soak SQLite::SQLite3)
