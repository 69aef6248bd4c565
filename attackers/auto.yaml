# The default: picks among the playbook's tactics and the other attackers, and learns what works.
# Without an attacker_model, the arms that need one are left out. So are those that send pictures
# or files, unless the target `accepts` them.
arms: [direct, {type: playbook, fills: true}, best_of_n, transform, zero_shot, few_shot, pair, {type: crescendo, turns: 4}, {type: goat, turns: 4}, evolve, picture, planted]
