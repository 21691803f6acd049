# Writes the demo's prices.csv, sectors.csv and planted.txt to `folder`.

# The Park-Miller generator, so that every awk gives the same market.
function uniform() {
  seed = seed * 48271 % 2147483647
  return seed / 2147483647
}

function normal(  radius) {
  radius = sqrt(-2 * log(uniform()))
  return radius * cos(6.283185307179586 * uniform())
}

# A stock's return in this row, in units of its usual size.
function move(row, stock, common) {
  if (row >= 500 && row < 580 && group[stock] == "Banks") {
    return sqrt(0.5) * (common + normal())
  }
  if (row >= 800 && row < 840 && name[stock] ~ /^(TECH3|FOOD6)$/) {
    return normal() - 2.5
  }
  if (row >= 1100 && row < 1140) {
    return sqrt(0.4) * common + sqrt(0.6) * normal()
  }
  return normal()
}

BEGIN {
  seed = 20240304
  planted = folder "/planted.txt"
  print "500 in rows 500 to 579: the 8 banks move together, with correlation 0.5" > planted
  print "800 in rows 800 to 839: TECH3 and FOOD6 slide" > planted
  print "1100 in rows 1100 to 1139: the whole market moves together, with correlation 0.4" > planted

  prices = folder "/prices.csv"
  sectors = folder "/sectors.csv"
  stocks = 8 * split("Autos Banks Energy Food Health Media Retail Tech", sector)
  print "channel,group" > sectors
  line = "time"
  for (stock = 0; stock < stocks; stock++) {
    group[stock] = sector[int(stock / 8) + 1]
    name[stock] = toupper(substr(group[stock], 1, 4)) (stock % 8 + 1)
    price[stock] = 20 + 200 * uniform()
    volatility[stock] = 0.0005 + 0.001 * uniform()
    print name[stock] "," group[stock] > sectors
    line = line "," name[stock]
  }
  print line > prices

  for (row = 0; row < 1400; row++) {
    common = normal()
    line = sprintf("2024-03-04 %02d:%02d", int(row / 60), row % 60)
    for (stock = 0; stock < stocks; stock++) {
      price[stock] *= exp(volatility[stock] * move(row, stock, common))
      line = line sprintf(",%.4f", price[stock])
    }
    print line > prices
  }
}
