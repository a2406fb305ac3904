"""The labels of rows that are not students."""

from grading.spreadsheets.readers.keywords.phrases import Phrases

MAXIMA = Phrases(
    "points possible, possible points, possible, possible marks, points available, marks available, available marks,"
    "max possible, maximum possible, total possible, total points possible, max points, max pts, maximum points,"
    "out of, marked out of, marks out of, full mark, full marks, full score, perfect score, 满分, 滿分, 满分值,"
    "满分分值, 分值, 可能的分数, mögliche punkte, erreichbare punkte, max punkte, maximale punkte, maximalpunkte,"
    "höchstpunktzahl, maximalpunktzahl, maximale punktzahl, max punktzahl, points possibles, barème, sur, noté sur,"
    "puntos posibles, puntos máximos, punti possibili, pontos possíveis, mogelijke punten, max punten, điểm tối đa,"
    "point value, point values, perfect, attainable, obtainable, achievable, erreichbar, max aantal punten,"
    "maximum aantal punten, puntaje máximo, pontuação máxima"
)
# Either what could be scored, or the best that was.
MAXIMA_OR_BEST = Phrases(
    "max, maxi, maximum, maxima, max score, max mark, max marks, max grade, maximum score, maximum mark, maximum marks,"
    "maximum grade, total, points, pts, punkte, total points, total marks, note max, note maximale, máximo,"
    "nota máxima, puntuación máxima, massimo, punteggio massimo, максимум, 总分, 總分, valor"
)
WEIGHTS = Phrases(
    "weight, weights, weighting, weightings, weightage, of final grade, of grade, of total, of course, of final mark,"
    "权重, 權重, 占比, 比例, 比重, gewicht, gewichtung, coefficient, coefficients, coef, coeff, pondération, poids,"
    "peso, pesos, ponderación, weging, waga, вес, trọng số, hệ số, 所占比例, 所占比重"
)
# The weights if above the students. Below them, the row may be a grade distribution.
PERCENTAGES = Phrases(
    "worth, share, contribution, percent, percentage, 百分比, anteil, pourcentage, porcentaje, percentuale"
)
STATISTICS = Phrases(
    "average, averages, avg, mean, median, mode, total, totals, subtotal, sum, count, min, minimum, max, maximum,"
    "highest, lowest, high, low, best, worst, range, sd, std, stdev, stddev, st dev, std dev, standard deviation,"
    "variance, quartile, percentile, pass rate, passed, failed, number of students, summary, statistics, distribution,"
    "histogram, due date, deadline, 成绩分析, 分数段, 百分比, 平均, 平均分, 平均值, 均分, 均值, 合计, 合計, 总计, 總計,"
    "总分, 小计, 最高, 最低, 最大, 最小, 中位, 标准差, 方差, 人数, 及格, 优秀, 统计, durchschnitt, schnitt,"
    "klassendurchschnitt, gesamtdurchschnitt, mittelwert, summe, gesamt, anzahl, standardabweichung, moyenne, médiane,"
    "écart type, somme, effectif, media, promedio, mediana, desviación, mínimo, máximo, suma, totale, massimo,"
    "deviazione, desvio, gemiddelde, totaal, średnia, razem, medel, среднее, средний, итого, trung bình, tổng, s d,"
    "deviation, std deviation, top score, top mark, no of students, number graded, number submitted, submitted,"
    "passing, failing, pass mark, grade boundaries, notendurchschnitt, notenschnitt, punkteschnitt, varianz, varianza"
)
# Words that qualify a label and occur in no personal name.
LABEL_MODIFIERS = Phrases(
    "total, max, maximum, highest, pts, each, class, course, section, group, cohort, overall, grand, weighted, column,"
    "score, scores, mark, marks, grade, grades, points, students, student, assessment, percent, in, of, the, for, all,"
    "upper, lower, n, de, la, du, del, della, der, da, classe, clase, klasse, grupo, groupe, gruppe, turma, générale,"
    "general, note, nota, estándar, típica, standard, padrão, балл, 班级, 全班, 本班, 各项, 成绩, 分数, 分, 值, 率, 数,"
    "班, 总, final, per, 比例, 不, 应考, 实考, 缺考, 参考"
)
# Labels that are also people's names.
NAME_LIKE_LABELS = Phrases("max, maxi, maxima, min, massimo, máximo, sum, best, low, sur")
NAME_LIKE_STATISTICS = Phrases(
    "mean, high, count, range, mode, media, suma, medel, tổng, 优秀, sd, s d, somme, schnitt, worst"
)
NAME_PARTICLES = Phrases("de, la, du, da, del, della, der, in")
SIGNATURES = Phrases(
    "signature, signed, instructor, lecturer, teacher, examiner, professor, approved, prepared by, checked by, printed,"
    "generated, head of department, 签名, 签字, 簽名, 教师, 教師, 审核, 主任, 日期, 制表, 打印, 备注, 说明,"
    "unterschrift, dozent, prüfer, enseignant, firma, fecha, profesor, docente, assinatura, handtekening, podpis,"
    "подпись, giảng viên, dr, prof, coordinator"
)
HEADINGS = Phrases("section, group, team, class, lab, tutorial, gruppe, klasse, groupe, grupo, gruppo, 小组, 组, 班")
FOOTERS = Phrases("page, date, seite, datum, página, pagina")  # only alone, because they are surnames too
TEST_STUDENTS = Phrases(
    "student test, test student, demo student, student demo, preview user, zzdemo zzstudent, zzstudent zzdemo,"
    "测试学生, 学生测试, 測試學生, testteilnehmer, étudiant test, test étudiant, estudiante de prueba,"
    "prueba estudiante de, studente di prova, prova studente di, aluno teste, teste aluno, testcursist"
)
TEST_ACCOUNT_SUFFIX = "_previewuser"
# Placeholders for a missing ID.
NULL_VALUES = Phrases("n/a, none, null, nan, unknown, tbd, 无")
