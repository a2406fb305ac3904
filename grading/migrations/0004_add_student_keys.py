"""Adds the columns for student keys and coded history. PostgreSQL needs the data in a migration of its own."""

from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("grading", "0003_store_scoring_parameters")]

    operations = [
        migrations.AddField("student", "removed", models.BooleanField(default=False)),
        migrations.RemoveConstraint("student", "student_id_is_unique"),
        migrations.AddConstraint(
            "student",
            models.UniqueConstraint(
                name="student_id_is_unique", fields=["course", "id_number"], condition=models.Q(removed=False)
            ),
        ),
        *(
            migrations.AddField(
                model_name, "student", models.ForeignKey("grading.student", models.CASCADE, null=True, related_name="+")
            )
            for model_name in ("override", "amendment")
        ),
        migrations.RemoveIndex("change", "change_by_student"),
        migrations.RenameField("change", "what", "subject"),
        migrations.AlterField("change", "subject", models.TextField(blank=True)),
        migrations.AddField("change", "code", models.CharField(max_length=20, blank=True)),
        migrations.AddField(
            "change",
            "student",
            models.ForeignKey(
                "grading.student", models.CASCADE, null=True, db_constraint=False, related_name="changes"
            ),
        ),
        migrations.RenameField("event", "summary", "legacy_summary"),
        migrations.AlterField("event", "legacy_summary", models.TextField(blank=True)),
        migrations.AddField("event", "code", models.CharField(max_length=40, blank=True)),
        migrations.AddField("event", "parameters", models.JSONField(default=dict)),
        migrations.AlterField(
            "event",
            "action",
            models.CharField(
                max_length=10,
                choices=[
                    ("created", "Created"),
                    ("imported", "Imported"),
                    ("undone", "Import undone"),
                    ("marks", "Marks edited"),
                    ("students", "Students changed"),
                    ("id", "ID corrected"),
                    ("settings", "Settings changed"),
                    ("override", "Override"),
                    ("people", "People changed"),
                    ("finalised", "Finalised"),
                    ("reopened", "Reopened"),
                    ("approved", "Approved"),
                    ("returned", "Returned"),
                    ("deleted", "Deleted"),
                    ("erased", "Students erased"),
                ],
            ),
        ),
        migrations.AlterField(
            "event",
            "actor",
            models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="events"),
        ),
        migrations.AddField(
            "event",
            "acting_student",
            models.ForeignKey("grading.student", models.SET_NULL, null=True, related_name="+"),
        ),
        migrations.AddField(
            "event",
            "actor_type",
            models.CharField(
                max_length=10,
                choices=[("account", "Account"), ("student", "Student"), ("system", "System")],
                default="account",
            ),
        ),
        migrations.AddConstraint(
            "event",
            models.CheckConstraint(
                name="event_actor_matches_its_type",
                condition=models.Q(actor_type="account", actor__isnull=False, acting_student__isnull=True)
                | models.Q(actor_type="student", actor__isnull=True)
                | models.Q(actor_type="system", actor__isnull=True, acting_student__isnull=True),
            ),
        ),
    ]
