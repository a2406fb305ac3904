from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("grading", "0007_flag_regraded_drafts"),
    ]

    operations = [
        migrations.AddField(
            model_name="course",
            name="is_policy_chosen",
            field=models.BooleanField(db_default=False, default=False),
        ),
    ]
