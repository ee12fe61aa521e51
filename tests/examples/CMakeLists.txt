# Each example's end-to-end test is described by a file of its own.
file(GLOB parts CONFIGURE_DEPENDS *.cmake)
foreach(part ${parts})
  include(${part})
endforeach()
