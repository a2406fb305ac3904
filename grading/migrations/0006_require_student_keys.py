from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("grading", "0005_assign_student_keys")]

    operations = [
        migrations.RemoveField("override", "id_number"),
        migrations.RemoveField("amendment", "id_number"),
        migrations.AlterField(
            "override", "student", models.ForeignKey("grading.student", models.CASCADE, related_name="+")
        ),
        migrations.AlterField(
            "amendment", "student", models.ForeignKey("grading.student", models.CASCADE, related_name="+")
        ),
    ]
