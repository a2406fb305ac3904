"""Random courses, and their Canvas exports. The totals are computed by brute force, without the product's code."""

import random
from dataclasses import dataclass
from itertools import combinations

GROUP_NAMES = ["Homework", "Quizzes", "Labs", "Projects", "Exams", "Reading"]
TOPICS = ["Sets", "Trees", "Graphs", "Logic", "Proofs", "Sorting", "Hashing", "Heaps", "Queues"]
SCORE_TITLES = ["Current Score", "Unposted Current Score", "Final Score", "Unposted Final Score"]


@dataclass
class Group:
    name: str
    weight: float
    drop_count: int
    maxima: dict[str, float]  # by item name; 0 is extra credit

    def compute_points(self, marks, blank):
        """Return the earned and the possible points after the best drops. `blank` is 0, or "EX" to omit blanks."""
        values = {name: blank if marks[name] == "" else marks[name] for name in self.maxima}
        counted = [name for name, value in values.items() if value != "EX"]
        regular = [name for name in counted if self.maxima[name]]
        extra = sum(values[name] for name in counted if name not in regular)
        if not regular:
            return 0, 0
        options = (
            (extra + sum(values[name] for name in kept), sum(self.maxima[name] for name in kept))
            for kept in combinations(regular, max(len(regular) - self.drop_count, 1))
        )
        return max(options, key=lambda option: option[0] / option[1])

    def compute_percentage(self, marks, blank):
        earned, possible = self.compute_points(marks, blank)
        return 100 * earned / possible if possible else None


@dataclass
class Course:
    groups: list[Group]
    students: list[dict]  # each student's marks, by item name

    def compute_average(self, marks, blank=0):
        pairs = [(group.compute_percentage(marks, blank), group.weight) for group in self.groups]
        pairs = [(percentage, weight) for percentage, weight in pairs if percentage is not None]
        return sum(percentage * weight for percentage, weight in pairs) / sum(weight for _, weight in pairs)

    def build_grid(self, score_titles=SCORE_TITLES):
        maxima = {name: maximum for group in self.groups for name, maximum in group.maxima.items()}
        totals = [f"{group.name} {title}" for group in self.groups for title in score_titles] + score_titles
        grid = [
            ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]
            + [f"{name} ({5200 + number})" for number, name in enumerate(maxima)]
            + totals,
            ["    Points Possible", "", "", "", "", *maxima.values(), *("(read only)" for _ in totals)],
        ]
        for number, marks in enumerate(self.students):
            scores = []
            for compute in [*(group.compute_percentage for group in self.groups), self.compute_average]:
                current, final = (compute(marks, blank) for blank in ("EX", 0))
                scores += ["" if each is None else round(each, 2) for each in (current, current, final, final)]
            identity = [f"Family{number}, Given", 8800 + number, f"0027{number:04}", f"user{number}", "A"]
            grid.append([*identity, *(marks[name] for name in maxima), *scores])
        return grid


def generate_students(groups, generator, count=30, blank_rate=0.0, excused_rate=0.0):
    def generate_mark(ability, maximum):
        draw = generator.random()
        if draw < blank_rate + excused_rate:
            return "" if draw < blank_rate else "EX"
        if not maximum:
            return generator.choice(["", 0, 1, 3])
        return round(4 * maximum * min(max(generator.gauss(ability, 0.12), 0), 1)) / 4

    maxima = {name: maximum for group in groups for name, maximum in group.maxima.items()}
    abilities = [generator.gauss(0.76, 0.1) for _ in range(count)]
    return [{name: generate_mark(ability, maximum) for name, maximum in maxima.items()} for ability in abilities]


def generate_course(seed):
    """The items' titles give no hint of their groups."""
    generator = random.Random(seed)
    names = generator.sample(GROUP_NAMES, generator.randint(2, 5))
    step = generator.choice([5, 5, 1])
    cuts = [0, *sorted(generator.sample(range(5, 100, 5), len(names) - 1)), 100]
    cuts[1] += 0 if step == 5 else generator.randint(1, 3)
    groups = []
    for index, name in enumerate(names):
        item_count = generator.randint(1, 8)
        scales = generator.choice([[10], [100], [5, 10, 20, 25, 50]])
        maxima = {f"{topic} {chr(ord('P') + index)}": generator.choice(scales) for topic in TOPICS[:item_count]}
        if generator.random() < 0.2:
            maxima[f"Puzzle {chr(ord('P') + index)}"] = 0
        drop_count = generator.randint(0, min(4, item_count // 2))
        groups.append(Group(name, cuts[index + 1] - cuts[index], drop_count, maxima))
    rates = generator.choice([(0, 0), (0.05, 0), (0.08, 0.02)])
    return Course(groups, generate_students(groups, generator, generator.choice([15, 30, 60]), *rates))


def create_course(seed=1, homework_count=6, **rates):
    groups = [
        Group("Homework", 30, 2, {f"Homework {n + 1}": [10, 20, 10][n % 3] for n in range(homework_count)}),
        Group("Quizzes", 20, 1, {f"Quiz {n + 1}": 10 for n in range(6)}),
        Group("Exams", 50, 0, {"Midterm": 60, "Final exam": 150}),
    ]
    return Course(groups, generate_students(groups, random.Random(seed), **rates))
