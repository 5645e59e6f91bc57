"""Prints one day of a made-up click log as CSV, for docs/tutorial-logs.md.

Usage: python3 experiments/click_log.py DAY [ROWS]

Whether a visitor clicks depends on the advert, on the pair of site and device, and on the advert's position.
From day 4 on, the visitors prefer other adverts, and ten new adverts appear.
"""

import math
import random
import sys

SITES = ["news", "sport", "games", "travel", "music", "recipes", "weather", "maps"]
DEVICES = ["phone", "tablet", "desktop"]
CHANGE_DAY = 4


def effect(name: str) -> float:
    """A fixed number between -1.5 and 1.5 for each name, which is added to the log-odds of a click."""
    return 3 * random.Random(name).random() - 1.5


def main() -> None:
    if len(sys.argv) not in (2, 3) or not all(word.isdigit() for word in sys.argv[1:]):
        sys.exit(__doc__)
    day, rows = int(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) == 3 else 20_000
    has_changed = day >= CHANGE_DAY
    # Python keeps the sequence of random() the same in every version, but not those of choice() and the like.
    draw = random.Random(day).random
    print("time,site,device,ad_id,position,click")
    for row in range(rows):
        minute = row * 24 * 60 // rows
        site, device = SITES[int(draw() * len(SITES))], DEVICES[int(draw() * len(DEVICES))]
        advert, position = 100 + int(draw() * (50 if has_changed else 40)), 1 + int(draw() * 5)
        log_odds = -2.4 + effect(f"{advert} {has_changed}") + effect(f"{site} {device}") - 0.3 * position
        click = int(draw() < 1 / (1 + math.exp(-log_odds)))
        print(f"2026-03-{day:02} {minute // 60:02}:{minute % 60:02},{site},{device},{advert},{position},{click}")


if __name__ == "__main__":
    main()
