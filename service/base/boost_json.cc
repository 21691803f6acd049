// Boost.JSON is compiled here, once, so the programs need no Boost library at run time.
#include <boost/json/src.hpp>
