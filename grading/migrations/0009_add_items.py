"""Each assessment row becomes an item, which keeps its key and its marks. The next migration gives it an assessment."""

from django.db import migrations, models
from django.db.models import Q


class Migration(migrations.Migration):
    dependencies = [("grading", "0008_record_policy_choice")]

    operations = [
        migrations.RemoveConstraint("assessment", "assessment_name_is_unique"),
        migrations.RemoveConstraint("assessment", "assessment_maximum_is_positive"),
        migrations.RemoveConstraint("assessment", "assessment_weight_is_not_negative"),
        migrations.RemoveConstraint("mark", "one_mark_for_an_assessment"),
        migrations.RemoveConstraint("mark", "mark_is_points_or_a_status"),
        migrations.RenameModel("Assessment", "Item"),
        migrations.RenameField("mark", "assessment", "item"),
        migrations.AlterField(
            "item", "course", models.ForeignKey("grading.course", models.CASCADE, related_name="items", db_index=False)
        ),
        migrations.CreateModel(
            "Assessment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "course",
                    models.ForeignKey("grading.course", models.CASCADE, related_name="assessments", db_index=False),
                ),
                ("name", models.CharField(max_length=200)),
                ("weight", models.FloatField(default=1)),
                ("position", models.PositiveSmallIntegerField()),
                ("aggregation", models.CharField(max_length=7, default="points")),
                ("drop_lowest", models.PositiveSmallIntegerField(default=0)),
                ("keep_highest", models.PositiveSmallIntegerField(null=True)),
                ("blank", models.CharField(max_length=7, default="")),
                ("minimum_percentage", models.FloatField(null=True)),
                ("resit_cap", models.CharField(max_length=5, default="score")),
            ],
            options={
                "ordering": ["position"],
                "constraints": [
                    models.UniqueConstraint(name="assessment_name_is_unique", fields=["course", "name"]),
                    models.CheckConstraint(name="assessment_weight_is_not_negative", condition=Q(weight__gte=0)),
                ],
            },
        ),
        migrations.AddField(
            "item",
            "assessment",
            models.ForeignKey("grading.assessment", models.SET_NULL, null=True, related_name="items"),
        ),
        migrations.AddField("item", "kind", models.CharField(max_length=12, default="regular")),
        migrations.AddField("course", "blank", models.CharField(max_length=7, default="pending")),
        migrations.AddField("course", "words", models.JSONField(default=list)),
        migrations.AddField("student", "group", models.CharField(max_length=200, blank=True)),
        migrations.AlterField(
            "mark",
            "status",
            models.CharField(
                max_length=8,
                blank=True,
                choices=[("absent", "Absent"), ("excused", "Excused"), ("ungraded", "Ungraded")],
            ),
        ),
        migrations.AddConstraint(
            "item", models.UniqueConstraint(name="item_name_is_unique", fields=["course", "name"])
        ),
        migrations.AddConstraint(
            "item",
            models.CheckConstraint(
                name="item_maximum_is_valid", condition=Q(maximum__gt=0) | Q(kind="extra_credit", maximum=0)
            ),
        ),
        migrations.AddConstraint(
            "mark", models.UniqueConstraint(name="one_mark_for_an_item", fields=["item", "student"])
        ),
        migrations.AddConstraint(
            "mark",
            models.CheckConstraint(
                name="mark_is_points_or_a_status",
                condition=Q(status="", points__isnull=False, points__gte=0)
                | Q(points__isnull=True, status__in=["absent", "excused", "ungraded"]),
            ),
        ),
    ]
