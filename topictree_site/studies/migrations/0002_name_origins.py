from django.db import migrations, models


def note_origins(apps, schema_editor):
    parts = apps.get_model("studies", "FrozenFolder").objects.filter(is_given=True)
    adopted = apps.get_model("trees", "TopicFolder").objects.filter(pk__in=parts.values("source"))
    for pk, name, phrases in adopted.values_list("pk", "folder__name", "phrases"):
        parts.filter(source=pk).update(name=name, **({"phrases": phrases} if phrases else {}))
    topics = parts.filter(tree__build_number__isnull=False)
    topics.update(topic_key=0)  # where no correction has the name any more
    names = apps.get_model("trees", "Correction").objects.filter(kind="rename")
    for collection, name, key in names.values_list("collection", "text", "topic_key"):
        topics.filter(tree__study__collection=collection, name=name).update(topic_key=key)


class Migration(migrations.Migration):

    dependencies = [
        ('studies', '0001_initial'),
        ('trees', '0002_origins'),
    ]

    operations = [
        migrations.AddField(
            model_name='frozenfolder',
            name='phrases',
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name='frozenfolder',
            name='topic_key',
            field=models.BigIntegerField(null=True),
        ),
        migrations.RunPython(note_origins, migrations.RunPython.noop),
    ]
