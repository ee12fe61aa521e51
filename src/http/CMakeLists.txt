set(client client.cpp digest.cpp message.cpp problem.cpp transfer.cpp transfer_loop.cpp transfer_setup.cpp
  trust.cpp url.cpp webhook.cpp)
set(server connection.cpp listener.cpp request_reader.cpp server.cpp socket.cpp)

holdfast_module(http
  SOURCES ${client} ${server}
  PUBLIC holdfast::policy
  PRIVATE fmt::fmt CURL::libcurl OpenSSL::SSL Boost::json Boost::url)
holdfast_units(http client server)
