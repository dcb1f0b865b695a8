from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("importing", "0003_drop_has_parts"),
    ]

    operations = [
        migrations.AddField(
            model_name="report",
            name="kept_out",
            field=models.PositiveIntegerField(default=0, verbose_name="kept out as erased"),
        ),
    ]
