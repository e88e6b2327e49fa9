#include <cstdio>
#include <vector>

#include "geo.h"

int main() {
    const std::vector<double> lat{48.9, 40.7}, lon{2.4, -74.0};
    std::vector<double> km(lat.size());
    distance_array(km.size(), 51.5, -0.1, lat.data(), lon.data(), km.data());
    std::printf("from London: Paris %.0f km, New York %.0f km\n", km[0], km[1]);
}
