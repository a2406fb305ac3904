"""Column titles."""

from grading.rules.gradebook import DEFAULT_ASSESSMENTS
from grading.spreadsheets.readers.keywords.phrases import Phrases
from grading.spreadsheets.readers.options import ColumnRole

ROLES = {
    ColumnRole.STUDENT_ID: Phrases(
        "student id, student id number, student id no, student number, student no, student nr, student num, stu id,"
        "stud id, stud no, student code, student identifier, sid, id number, id no, sis user id, sis id, orgdefinedid,"
        "matric, matric no, matric number, matriculation no, matriculation number, registration number, reg no,"
        "registration no, reg number, roll no, roll number, enrolment no, enrolment number, enrollment no,"
        "enrollment number, admission no, admission number, candidate number, candidate no, candidate id, learner id,"
        "pupil id, university id, campus id, banner id, emplid, uin, index number, index no, 学号, 學號, 学生学号,"
        "學生學號, 学生编号, 学生号, 学籍号, 学员编号, 学工号, 学号 工号, 学生id, 考号, 准考证号, id号, 学籍番号, 학번,"
        "matrikelnummer, matrikelnr, matrikel, matr nr, mat nr, mtknr, id nummer, studierendennummer, numéro étudiant,"
        "numéro d'étudiant, n° étudiant, no étudiant, n° d'étudiant, nº d'étudiant, num étudiant, code étudiant,"
        "id étudiant, identifiant étudiant, matricule, numéro d'identification, matrícula, número de matrícula,"
        "nº de matrícula, n° matrícula, nº matrícula, número de id, número de estudiante, id de estudiante,"
        "id del estudiante, id estudiante, id alumno, código de estudiante, código de alumno, número de alumno,"
        "expediente, legajo, nia, niu, matricola, numero di matricola, n matricola, codice identificativo,"
        "número de aluno, número do aluno, nº aluno, nº de aluno, número de identificação, studentnummer,"
        "studentennummer, studienummer, leerlingnummer, nr albumu, numer albumu, nr indeksu, numer indeksu, numer id,"
        "opiskelijanumero, učo, öğrenci no, öğrenci numarası, номер студента, номер зачётной книжки, номер зачётки,"
        "индивидуальный номер, mã sv, mssv, mã sinh viên, mã số sinh viên, registration id, enrolment id,"
        "enrollment id, university id number, university number, exam number, exam no, examination number,"
        "n° d'inscription, numéro d'inscription, code apogée, numéro apogée, nº de expediente, número de expediente,"
        "carné, carnet, nº usp, matr, 学生证号, 考生号"
    ),
    ColumnRole.USERNAME: Phrases(
        "username, user, user id, login, login id, login name, sis login id, netid, 用户名, 账号, 帳號, benutzername,"
        "anmeldename, nom d'utilisateur, nombre de usuario, usuario, nome utente, nome de usuário, nome de utilizador,"
        "gebruikersnaam, nazwa użytkownika, användarnamn, логин"
    ),
    ColumnRole.EMAIL: Phrases(
        "email, mail, email address, email id, student email, 邮箱, 电子邮箱, 电子邮件, 电子邮件地址, 邮箱地址,"
        "電子郵件, email地址, e-mail-adresse, courriel, adresse de courriel, adresse e-mail, adresse mail, correo,"
        "correo electrónico, dirección de correo, indirizzo email, endereço de email, e-mailadres, adres e-mail,"
        "e-post, e-postadress, адрес электронной почты, university email, school email, campus email,"
        "institutional email, correo institucional"
    ),
    ColumnRole.CANVAS_ID: Phrases("canvas id, canvas user id"),
    ColumnRole.GIVEN_NAME: Phrases(
        "first name, first names, first, given name, given names, forename, forenames, student first name, fname, 名,"
        "vorname, prénom, prénoms, nombres, primeiro nome, nome próprio, voornaam, imię, förnamn, fornavn, etunimi,"
        "имя, other names, preferred first name, legal first name, vornamen"
    ),
    ColumnRole.FAMILY_NAME: Phrases(
        "last name, last, surname, family name, student last name, lname, 姓, 姓氏, nachname, familienname,"
        "nom de famille, apellido, apellidos, primer apellido, cognome, sobrenome, apelido, achternaam, nazwisko,"
        "efternamn, etternavn, efternavn, sukunimi, příjmení, soyad, soyadı, фамилия, surnames, legal last name,"
        "apelidos"
    ),
    ColumnRole.NAME: Phrases(
        "name, names, full name, student, students, student name, student's name, student full name, name of student,"
        "name of the student, learner, learner name, pupil, pupil name, candidate, candidate name, display name,"
        "last name first name, first name last name, last first, surname name, name surname, name and surname, 姓名,"
        "名字, 学生, 學生, 学生姓名, 學生姓名, 学员姓名, 氏名, 名前, 이름, 성명, vollständiger name, name vorname,"
        "nachname vorname, vorname nachname, vor und nachname, studierende, studierender, schüler, teilnehmer, nom,"
        "nom complet, nom et prénom, nom prénom, prénom nom, prénom et nom, nom de l'étudiant, étudiant, élève, nombre,"
        "nombre completo, nombre y apellidos, apellidos y nombre, apellidos y nombres, apellidos nombre, alumno,"
        "alumno a, estudiante, nombre del alumno, nombre del estudiante, nome, nome completo, nome e cognome,"
        "cognome e nome, nominativo, studente, aluno, estudante, nome do aluno, naam, volledige naam, imię i nazwisko,"
        "nazwisko i imię, namn, navn, nimi, jméno, ad soyad, adı soyadı, фио, студент, họ và tên, họ tên, legal name,"
        "surname first name, first name surname, first and last name, nom et prénoms, nom prénoms, nombre y apellido,"
        "nombres y apellidos, apellido y nombre, apellido nombre, cognome nome, nome cognome"
    ),
    ColumnRole.SECTION: Phrases(
        "section, sections, section name, section no, section number, class, class name, class section, course section,"
        "lab section, tutorial group, 班级, 班級, 班, 行政班, 行政班级, 教学班, 班号, klasse, abschnitt, classe,"
        "sección, clase, sezione, turma, klas, klasa, класс, lớp"
    ),
    ColumnRole.STATUS: Phrases(
        "status, student status, enrolment, enrollment, enrolment status, enrollment status, 状态, 狀態, 学籍状态,"
        "选课状态, statut, estado, stato, situação"
    ),
}
# What "Name of the candidate" and "Student's reg. no." add to a title above.
STUDENT_WORDS = Phrases(
    "student, std, stud, candidate, learner, pupil, 学生, 學生, 考生, 学员, studierenden, studenten, schülers,"
    "étudiant, élève, alumno, estudiante, aluno, estudante, studente"
)
CONNECTIVES = Phrases("s, of, the, des, der, de, del, dello, do, d, l")
NUMBER_WORDS = Phrases("id, ids, no, n, n o, nr, num, number, numbers, ref, reference, code, numéro, número, código")
# Beside a column of given names these hold the family names, and vice versa.
PARTIAL_NAMES = Phrases("name, 名字, nom, nombre, nome, naam, namn, navn, jméno")
# The student ID, unless a column has a clearer title.
GENERIC_IDS = Phrases("id, identifier, identifiant, uid, code, código, codice, kennung, dni, ra, dni nie")
# A row number if its values are a sequence, a student ID if they are codes.
ROW_NUMBERS = Phrases(
    "no, nr, n, num, number, row, row no, row number, index, idx, s no, sn, sl no, sr no, serial, serial no, seq,"
    "serial number, unnamed 0, 序号, 序號, 编号, 編號, 序, nummer, lfd nr, numéro, número, lp, stt, tt, no п п,"
    "list no, list number, pos"
)
# In these columns, a word such as "withdrawn" applies to the student.
REMARKS = Phrases(
    "remark, remarks, comment, comments, notes, note, feedback, 备注, 備註, 说明, bemerkung, bemerkungen, kommentar,"
    "remarque, remarques, commentaire, observaciones, comentarios, osservazioni, observações, opmerking, uwagi"
)
# A student's attributes, which are not marks. "Group no." is one, "Group project" is not.
ATTRIBUTES = Phrases(
    "group, groups, team, table, seat, room, cohort, year, study year, year of study, academic year, level, semester,"
    "term, age, gender, sex, rank, ranking, class rank, position, credits, credit hours, units, ects, attempt,"
    "attempts, phone, mobile, tel, telephone, zip, postcode, dob, course, module, crn, institution, department, major,"
    "program, programme, version, absences, days late, late days, integration, root account, availability,"
    "child course, project group, lab group, study group, cluster, band, 组, 組, 小组, 组别, 分组, 组号, 組別, 队伍,"
    "年级, 年龄, 性别, 排名, 名次, 学分, 绩点, 座位, 座号, 电话, 手机, 联系电话, 学期, 学年, 专业, 学院, 院系, 课程,"
    "gruppe, jahrgang, alter, rang, platz, versuch, fachsemester, abteilung, groupe, équipe, année, grupo, equipo,"
    "edad, año, curso, gruppo, età, anno, idade, groep, grupa, группа, nhóm, grp, sec, section, class, tutorial,"
    "period, yr, grade level, grade point, grade points, percentile, seminar group, tutorial group, discussion group,"
    "lab groups, project groups, view count, weight, weighting, cut off, threshold, boundary, from, to, 第几组,"
    "班级排名, 权重, übungsgruppe, gruppennummer, gruppennr, seminargruppe, groupe td, groupe tp, instituut, afdeling,"
    "class no, class number, class id"
)
# Attributes that can also name an assessment. The column's values decide.
ATTRIBUTES_OR_MARKS = Phrases("class, code, data, module, program, tutorial")
GROUPS = Phrases("group, team, course, term, semester, 小组, gruppe, groupe, équipe, grupo, equipo, gruppo")
GROUP_TITLES = Phrases(
    "group, groups, grp, team, project group, project team, project groups, study group, lab group, 组, 組, 小组, 小組,"
    "组别, 組別, 分组, 组号, 队伍, 第几组, gruppe, gruppen, gruppennummer, gruppennr, projektgruppe, groupe,"
    "équipe, grupo, equipo, equipe, gruppo, groep, grupa, группа, nhóm"
)
GROUP_WORDS = Phrases("group, grp, team, 小组, 组, gruppe, groupe, équipe, grupo, equipo, gruppo, groep")
# In a file of peer ratings.
RATERS = Phrases(
    "rater, raters, reviewer, evaluator, assessor, respondent, rated by, reviewed by, your name, your full name,"
    "your id, your student id, your email, 评价人, 评分人, 打分人, 评价者, 评分者, 你的姓名, 您的姓名,"
    "你的学号, 您的学号, bewerter, évaluateur, evaluador, avaliador, valutatore, beoordelaar"
)
RATED = Phrases(
    "ratee, rated student, student rated, rated id, rated name, reviewee, evaluatee, assessee, teammate, team member,"
    "group member, peer id, peer name, 被评价人, 被评分人, 被评人, 被评价者, 被评者, bewertete person,"
    "évalué, evaluado, avaliado, valutato"
)
RATINGS = Phrases("rating, ratings, peer rating, peer ratings, peer score, 打分, 互评, 互评分")
ATTRIBUTE_MODIFIERS = Phrases(
    "no, nr, n, num, number, id, code, name, de, nummer, numéro, 号, 编号, 号码, 代码, in, of, class, entry, grad,"
    "graduation, intake, level, student"
)
TIMESTAMPS = Phrases(
    "timestamp, submission time, start time, completion time, time taken, time spent, lateness, last access,"
    "last downloaded, last modified, date of birth, birth date, birthday, submission count, submission id, 时间, 日期,"
    "最后下载, zuletzt, zeitstempel, geburtsdatum, dernier téléchargement, horodateur, última descarga,"
    "ultimo download, marca temporal, último download, laatst gedownload, ngày sinh"
)
DATES = Phrases("date, time, submitted, datum, fecha, data")
TOTALS = Phrases(
    "total, totals, subtotal, sum, average, avg, mean, overall, weighted, aggregate, gpa, final score, final grade,"
    "final mark, final result, final points, current score, current grade, current points, course grade, course mark,"
    "letter grade, clustered score, cluster score, 总分, 總分, 总评, 總評, 总成绩, 總成績, 合计, 总计, 平均, 均分,"
    "综合成绩, 最终成绩, 最终得分, gesamt, gesamtpunkte, gesamtpunktzahl, gesamtnote, summe, endnote, durchschnitt,"
    "moyenne, note finale, somme, promedio, nota final, calificación final, suma, totale, voto finale, média final,"
    "totaal, gemiddelde, eindcijfer, razem, średnia, итого, итог, tổng, cursustotaal, kurstotal, kurssumme"
)
# A total when they are the whole title.
EXACT_TOTALS = Phrases("media, nota media, percent, percentage, pct")
# These identify a mark column but not its assessment; with other mark columns, it may be their total.
GENERIC_MARKS = Phrases(
    "mark, marks, score, scores, grade, grades, points, pts, result, results, raw, percent, 成绩, 成績, 分数, 得分,"
    "评分, note, notes, punkte, ergebnis, bewertung, résultat, nota, calificación, puntos, voto, punteggio, cijfer,"
    "ocena, оценка, điểm"
)
# Alone, or after an assessment's name.
MAXIMUM_COLUMNS = Phrases(
    "max, maximum, max points, max pts, max score, max mark, max marks, maximum points, maximum mark, maximum marks,"
    "maximum grade, maximum score, out of, points possible, possible points, full marks, 满分, 滿分, 最高成绩,"
    "note maximale, note max, bestwertung, höchstpunktzahl, maximale punktzahl, calificación máxima, nota máxima,"
    "voto massimo, maximumcijfer"
)
# These suggest that a title names an assessment. In the key column, they show that the table is transposed.
ASSESSMENT_WORDS = Phrases(
    "quiz, exam, midterm, homework, hw, assignment, report, presentation, essay, project, group chat, peer evaluation,"
    "coursework, portfolio, participation,"
    "作业, 期中, 期末, 报告, 测验, klausur, prüfung, examen, projekt, projet, proyecto"
)
RESITS = Phrases(
    "resit, resits, re-sit, retake, re-take, retest, re-exam, reexam, makeup, make-up, supplementary, reassessment,"
    "resubmission, second attempt, 2nd attempt, 补考, 補考, 重考, 重修, nachprüfung, nachklausur, wiederholung,"
    "wiederholungsprüfung, rattrapage, recuperación, recuperação, recupero, herkansing, hertentamen, poprawka, thi lại"
)
EXTRA_CREDIT = Phrases(
    "extra credit, extracredit, extra points, bonus, ec, 加分, 附加分, 奖励分, bonuspunkte, zusatzpunkte, puntos extra,"
    "bonificación, pontos extras"
)
# Moodle's and Blackboard's enrolment columns.
SUSPENDED = Phrases("suspended, gesperrt, inaktiv, suspendu, suspendido, sospeso, suspenso, geschorst, 已暂停, 已停用")
AVAILABILITY = Phrases(
    "availability, verfügbarkeit, disponibilité, disponibilidad, disponibilità, beschikbaarheid, 可用性"
)

DEFAULT_NAMES = {
    assessment.name: Phrases(f"{assessment.name}, {chinese}")
    for assessment, chinese in zip(
        DEFAULT_ASSESSMENTS,
        ["期末作品展示", "群聊记录评分, 群聊記錄評分", "组员匿名互评, 組員匿名互評", "报告评分, 報告評分"],
        strict=True,
    )
}
